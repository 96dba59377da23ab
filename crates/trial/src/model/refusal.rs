//! An error from a model's server, and whether to ask again.

use std::time::{Duration, SystemTime};

use serde_json::Value;

const RETRIES: u32 = 2;
/// A server that asks for a longer wait gets no retry.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub(super) struct Refusal {
    pub(super) status: u16,
    /// How long it asks to wait.
    pub(super) wait: Option<Duration>,
    pub(super) body: String,
}

impl Refusal {
    pub(super) fn of(error: &genai::Error) -> Option<Self> {
        match error {
            genai::Error::WebStream { error, .. } => Self::of(error.downcast_ref()?),
            genai::Error::HttpError { status, body, headers, .. } => {
                let header = |name: &str| headers.get(name)?.to_str().ok();
                let wait = wait(header("retry-after-ms"), header("retry-after"), SystemTime::now());
                Some(Self { status: status.as_u16(), wait, body: body.clone() })
            }
            // Anthropic may say that it is busy inside a stream that began well.
            genai::Error::ChatResponse { body, .. } => {
                let is_busy = body["error"]["type"] == "overloaded_error";
                is_busy.then(|| Self { status: 529, wait: None, body: body.to_string() })
            }
            _ => None,
        }
    }

    /// The server's own words.
    pub(super) fn message(&self) -> String {
        let json: Value = serde_json::from_str(&self.body).unwrap_or_default();
        json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(&self.body).into()
    }

    /// `None` when asking again is of no use.
    pub(super) fn pause_before_retry(&self, retries: u32) -> Option<Duration> {
        let may_pass = matches!(self.status, 408 | 409 | 429 | 500..);
        let pause = self.wait.unwrap_or(Duration::from_secs(1 << retries));
        (may_pass && retries < RETRIES && pause <= LONGEST_WAIT).then_some(pause)
    }
}

/// `retry_after` is a number of seconds, or a date.
fn wait(millis: Option<&str>, retry_after: Option<&str>, now: SystemTime) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until =
        |text| Some(httpdate::parse_http_date(text).ok()?.duration_since(now).unwrap_or_default());
    let exact = millis.and_then(seconds).map(|it| it / 1000);
    exact.or(retry_after.and_then(seconds)).or(retry_after.and_then(until))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_each_form() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2026 07:28:00 GMT").unwrap();
        for (millis, retry_after, expected) in [
            (Some("250"), "9", Some(250)),
            (Some("soon"), "2.5", Some(2500)),
            (None, "Wed, 21 Oct 2026 07:28:20 GMT", Some(20_000)),
            (None, "Wed, 21 Oct 2026 07:00:00 GMT", Some(0)),
            (None, "-1", None),
            (None, "NaN", None),
        ] {
            assert_eq!(wait(millis, Some(retry_after), now), expected.map(Duration::from_millis));
        }
    }

    #[test]
    fn a_wait_of_two_minutes_is_honoured_and_no_more() {
        let pause = |seconds| {
            let wait = Some(Duration::from_secs(seconds));
            Refusal { status: 429, wait, body: String::new() }.pause_before_retry(0)
        };
        assert_eq!(pause(120), Some(Duration::from_secs(120)));
        assert_eq!(pause(121), None);
    }
}
