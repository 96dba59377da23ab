//! Downloads, within limits of time and size.

use savoir_skill::limits;
use savoir_system::Result;

use ureq::tls::{RootCerts, TlsConfig};

use super::Network;
use crate::source::Address;

/// `None` when the server says that there is no such file.
pub(super) fn get(url: &Address, network: Network) -> Result<Option<Vec<u8>>> {
    let request = ureq::get(&url.full)
        .config()
        .user_agent(concat!("savoir/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(network.patience))
        .timeout_per_read(Some(network.patience))
        .timeout_global(Some(20 * network.patience));
    match request.build().call() {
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
