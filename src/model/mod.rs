//! The data types that the commands share. They touch no file, clock or network. The estimator is in `estimate`.

mod delays;
mod exported_labels;
mod job;
mod part;
mod pod;
mod quantity;
mod sample;
mod settings;
mod snapshot;
mod threads;
mod waiting;
mod workload;

pub use delays::*;
pub use exported_labels::*;
pub use job::*;
pub use part::*;
pub use pod::*;
pub use quantity::*;
pub use sample::*;
pub use settings::*;
pub use snapshot::*;
pub use threads::*;
pub use waiting::*;
pub use workload::*;

/// Declares an enum whose variants are also the values of a label and of a JSON field.
macro_rules! label_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $label:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $label)] $variant),+
        }

        #[allow(dead_code, reason = "not every label is enumerated, or shown other than as JSON")]
        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $label),+
                }
            }
        }
    };
}
pub(crate) use label_enum;
