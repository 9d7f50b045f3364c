#pragma once

#include <Eigen/Core>

#include "protocol/types/image_set.h"
#include "protocol/types/imaging.h"
#include "protocol/types/sensor.h"

namespace eit {

/// Fills `pixels`, `medium` and `uniform_level` from the objects' `change`, [pixel, frequency], and from each
/// frequency's own `media`. The medium is their median. With Imaging::monolayer it is the largest, since cells only
/// resist, and what the other frequencies lack is drawn as a layer.
ImageSet compose_image(Eigen::MatrixXf change, const Eigen::VectorXd& media, const Sensor& sensor,
                       const Imaging& imaging);

}  // namespace eit
