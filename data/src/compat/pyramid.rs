//! The released names of `escarp_data::pyramid`.

use escarp_tiles::{HeightBounds, HeightSamples};

use crate::pyramid::PyramidInput;

renamed_structs! {
    Bounds = HeightBounds;
    Laid = PyramidInput;
    Surface = HeightSamples;
}
