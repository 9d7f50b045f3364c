#pragma once

#include <memory>
#include <string>

#include "drivers/files/input.h"
#include "drivers/files/matrix.h"

namespace eit {

/// A table or array of voltages or relative changes. Its measurement pattern comes from its own electrode columns, from
/// `options.pattern_file`, or from its values. Differential measurements on driven electrodes are left out, since
/// tables often fill them with zeros. Throws InputError, which names the option that would help.
std::unique_ptr<Input> open_vectors(Matrix matrix, const std::string& name, InputOptions options);

/// The same for frames and their reference, which determine the pattern and the unit together.
InputPair open_vector_pair(Matrix matrix, const std::string& name, Matrix reference, const std::string& reference_name,
                           InputOptions options);

}  // namespace eit
