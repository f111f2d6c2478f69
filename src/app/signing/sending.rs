//! Pushing what was signed, or saying how it will get there.

use crate::app::App;
use crate::error::{Code, Error, ErrorCategory, Hint, Result};
use crate::protocol::Slug;
use crate::store::sync::delivery::{self, Delivery};

/// Pushes, or says how the block will get there.
pub fn send(app: &App, delivery: Delivery) -> Result<()> {
    let slug = delivery.slug().to_owned();
    let delivered = match app.store.remote_for(&slug) {
        None => Ok(()),
        Some(_) if app.offline => Err(Error::new(
            ErrorCategory::Remote,
            Code::Offline,
            "nothing was pushed, because of --offline",
        )),
        Some(_) => delivery::deliver(&app.store, delivery),
    };
    delivered.map_err(|error| not_delivered(&slug, error))
}

pub fn not_delivered(slug: &Slug, mut error: Error) -> Error {
    // Exit 2 would say that nothing was written.
    if error.category == ErrorCategory::Refused {
        error.category = ErrorCategory::Remote;
    }
    error.hint(Hint::Deliver {
        slug: slug.to_owned(),
    })
}
