//! Decodes layers that are well formed but hold random values. A changed byte seldom gets that far.

use fastrand::Rng;

use super::*;
use crate::coding::CODING_VERSION;
use crate::coding::range_coder::{BitCoder, RangeEncoder};
use crate::coding::tests::assert_is_finite;

/// Answers like a decoder, with random values, and encodes them.
struct RandomCoder {
    rng: Rng,
    next_choice: Option<u32>,
    /// One bit in this many ignores its probability.
    surprise_period: u32,
    /// Choices are shifted down by less than this, since most large ones are refused.
    max_shift: u32,
    encoder: RangeEncoder,
}

impl BitCoder for RandomCoder {
    const IS_ENCODER: bool = false;

    fn bit_with(&mut self, probability: u16, _: bool) -> bool {
        let is_surprise = self.rng.u32(..self.surprise_period) == 0;
        self.encoder.bit_with(probability, if is_surprise { self.rng.bool() } else { self.rng.u16(..) >= probability })
    }

    fn choice(&mut self, count: u32, _: u32) -> u32 {
        let value = self.next_choice.take().unwrap_or_else(|| self.rng.u32(..count) >> self.rng.u32(..self.max_shift));
        self.encoder.choice(count, value)
    }
}

/// One layer of a tile, with `steps`. The error is the index of a step that a decoder would refuse.
fn random_layer(seed: u64, steps: &[HeightStep]) -> Result<Vec<u8>, usize> {
    let mut rng = Rng::with_seed(seed);
    let new_coder = || RandomCoder {
        rng: rng.fork(),
        next_choice: Some(CODING_VERSION),
        surprise_period: 1 << rng.u32(..12),
        max_shift: 2,
        encoder: RangeEncoder::new(),
    };
    let (header, mut coder) = std::iter::repeat_with(new_coder)
        .filter_map(|mut coder| Some((HeightHeader::default().code(&mut coder)?, coder)))
        .find(|(header, _)| header.tile.is_some())
        .unwrap();
    let mut partial = PartialHeights::new(header);
    coder.max_shift = 16;
    for (index, &step) in steps.iter().chain(&[HeightStep::EndOfLayer]).enumerate() {
        coder.next_choice = Some(step as u32);
        partial.code_step(&mut coder, step, &HeightInput::default()).ok_or(index)?;
    }
    Ok([&f32::MAX.to_le_bytes()[..], &coder.encoder.finish()].concat())
}

#[test]
fn a_layer_of_random_values_gives_a_finite_tile() {
    let mut rng = Rng::with_seed(1);
    for seed in 0..16 {
        let mut steps: Vec<_> = HeightStep::ALL[1..].iter().flat_map(|&step| vec![step; rng.usize(..3)]).collect();
        if seed % 4 == 0 {
            rng.shuffle(&mut steps);
        }
        let layer = loop {
            match random_layer(seed, &steps) {
                Ok(layer) => break layer,
                Err(refused) => _ = steps.remove(refused),
            }
        };
        assert_is_finite(&decode_heights(&[&layer]).unwrap());
    }
}
