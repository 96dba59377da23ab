//! Downloads, within limits of time and size.

use std::time::Duration;

use savoir_skill::limits;
use savoir_system::Result;
use ureq::RequestBuilder;

use ureq::tls::{RootCerts, TlsConfig};

use super::Network;
use crate::address::Address;

/// With savoir's name, the system's certificates, and a limit on silence.
pub(crate) fn configured<B>(request: RequestBuilder<B>, patience: Duration) -> RequestBuilder<B> {
    request
        .config()
        .user_agent(concat!("savoir/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(patience))
        .timeout_per_read(Some(patience))
        .build()
}

/// `None` when the server says that there is no such file.
pub(super) fn get(url: &Address, network: Network) -> Result<Option<Vec<u8>>> {
    let request = configured(ureq::get(&url.full), network.patience);
    match request.config().timeout_global(Some(20 * network.patience)).build().call() {
        // The limit is on what comes out of any compression.
        Ok(response) => {
            savoir_system::fs::read_up_to(response.into_body().into_reader(), limits::ARCHIVE_BYTES)
                .map(Some)
                .map_err(|error| url.failure(error))
        }
        Err(ureq::Error::StatusCode(403 | 404 | 410)) => Ok(None),
        Err(error) => Err(url.failure(error)),
    }
}

pub(super) fn require(url: &Address, network: Network) -> Result<Vec<u8>> {
    get(url, network)?
        .ok_or_else(|| url.failure("the file is missing from the server, or forbidden"))
}
