#include "tools/learn/train_direct.h"

#include <iostream>

#include "config/settings.h"
#include "drivers/files/own_sensitivity.h"
#include "drivers/instrument.h"
#include "recon/estimators/direct.h"
#include "recon/forward/four_terminal.h"
#include "recon/nn/device.h"
#include "tools/learn/direct_examples.h"

namespace eit {
namespace {

MeasurementTable reported_table(const DirectOptions& options, const Settings& settings) {
  const int electrodes = settings.sensor.electrodes;
  if (options.input) {
    InputOptions table = options.table;
    table.electrodes = electrodes;
    return open_input(*options.input, table)->layout().table;
  }
  if (settings.source) return wire::layout_of(make_instrument(*settings.source, electrodes)->describe()).table;
  std::cerr << "eitlab: there is no INPUT and the settings have no source, so the model is for adjacent drive.\n";
  return single_ended_table(electrodes, 0);
}

}  // namespace

void train_direct(const DirectOptions& options) {
  Settings settings = load_settings(options.config);
  load_own_sensitivity(settings.sensor);
  const Sensor& sensor = settings.sensor;
  const Grid grid{settings.imaging.grid};
  const MeasurementTable table = FourTerminal(sensor, reported_table(options, settings)).table();
  const Device device = choose_device({.device = options.training.device.value_or(settings.imaging.device)});
  train({.subject = DirectNetwork::subject(sensor, table, grid),
         .design = {.rows = grid.size, .columns = grid.size, .inputs = DirectNetwork::kInputs}},
        options.training, device,
        [&](const redn::Model& model) { return direct_examples(sensor, table, grid, model.seed); });
}

}  // namespace eit
