#include "drivers/instrument.h"

#include "drivers/sciospec/instrument.h"
#include "drivers/spectra/instrument.h"
#include "drivers/stream/stream_instrument.h"
#include "protocol/types/driver_descriptor.h"

namespace eit {

std::unique_ptr<Instrument> make_instrument(const Source& source, int electrodes, std::stop_token stop) {
  switch (find_driver(source.driver).id) {
    case DriverDescriptor::Id::kSciospec:
      return sciospec::make_instrument(make_link(source.port), source, electrodes, std::move(stop));
    case DriverDescriptor::Id::kSpectra:
      return spectra::make_instrument(make_link(source.port), source, electrodes, std::move(stop));
    case DriverDescriptor::Id::kStream:
      return make_stream_instrument(source, electrodes, std::move(stop));
  }
  std::unreachable();
}

}  // namespace eit
