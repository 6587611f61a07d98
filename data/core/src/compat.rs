//! Methods of release 0.1 that have since been renamed. Nothing in Escarp calls them.

use glam::{DAffine2, DVec2};

use crate::{Error, Progress, Rect, Result};

/// Within an `impl`, keeps the old name of a method or a constant: `renamed!(fn old(self: &Self) -> T = new)`.
#[doc(hidden)]
#[macro_export]
macro_rules! renamed {
    (fn $old:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? = $new:ident) => {
        #[deprecated = concat!("renamed to `", stringify!($new), "`")]
        pub fn $old($($argument: $type),*) $(-> $result)? {
            Self::$new($($argument),*)
        }
    };
    (const $old:ident: $type:ty = $new:ident) => {
        #[deprecated = concat!("renamed to `", stringify!($new), "`")]
        pub const $old: $type = Self::$new;
    };
}

#[doc(hidden)]
impl Error {
    #[deprecated(note = "renamed to `catch_panic`")]
    pub fn catching<T>(doing: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        Self::catch_panic(doing, work)
    }
}

#[doc(hidden)]
impl Progress {
    renamed!(fn share(self: &Self) -> f32 = fraction_done);
}

#[doc(hidden)]
impl Rect {
    renamed!(fn around(points: impl IntoIterator<Item = DVec2>) -> Self = bounding);
    renamed!(fn mapped(self: Self, by: DAffine2) -> Self = transformed);
    renamed!(fn clip_shares(self: Self, segment: [DVec2; 2]) -> Option<[f64; 2]> = clip_fractions);
}
