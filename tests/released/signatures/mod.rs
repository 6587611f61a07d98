//! Code that only has to compile. A function's signature is pinned by coercing it to a function pointer or, if it is
//! generic, by calling it. A struct is pinned by a literal of all its fields or, if some are private, by reading each.
#![allow(dead_code, clippy::type_complexity, clippy::too_many_arguments, reason = "these repeat released signatures")]

/// Compiles only if the enum has exactly these variants.
macro_rules! variants {
    ($name:ident: $($variant:pat),+) => {
        const _: fn($name) = |value| {
            use $name::*;
            #[deny(bindings_with_variant_name, non_snake_case)]
            match value {
                $($variant => {})+
            }
        };
    };
}

/// Compiles only if the type implements all of these traits.
macro_rules! implements {
    ($type:ty: $($bound:path),*) => {
        const _: fn() = || {
            fn check<T: $($bound +)*>() {}
            check::<$type>();
        };
    };
}

mod analysis;
mod demo;
mod export;
mod film;
mod objects;
mod paging;
mod pyramid;
mod render;
mod root;
mod scene;
mod site;
mod source;
mod space;
mod unnamed;
mod vector;
