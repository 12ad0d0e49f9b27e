//! Sends GET, and nothing else. Credentials go only to the scheme, host and port that the user named.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use percent_encoding::percent_decode_str;
use unskew_words::say;
use ureq::http::{Response, StatusCode, header};
use ureq::{Agent, Body};
use url::Url;

use crate::format::login_page;
use crate::invalid;

const MAX_REDIRECTS: usize = 8;
const MAX_TEXT_BYTES: u64 = 128 << 20;

pub struct Client {
    agent: Agent,
    /// With the user's password and parameters.
    home: Url,
    /// Of `home`.
    cookies: Mutex<BTreeMap<String, String>>,
}

pub struct Answer {
    /// After redirects.
    pub url: Url,
    response: Response<Body>,
}

impl Client {
    pub fn new(home: Url, trust_store: Option<&Path>) -> io::Result<Self> {
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(10)))
            // A History Server replays an application before its first answer about it.
            .timeout_recv_response(Some(Duration::from_secs(600)))
            .timeout_recv_body(Some(Duration::from_secs(3600)))
            .tls_config(unskew_hs2::web::tls(trust_store).map_err(io::Error::other)?);
        Ok(Self { agent: config.build().into(), home, cookies: Mutex::default() })
    }

    pub fn set_cookie(&self, name: &str, value: &str) {
        self.cookies.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned(), value.to_owned());
    }

    pub fn get(&self, url: &Url) -> io::Result<Answer> {
        let mut url = bare(url, true);
        for _ in 0..=MAX_REDIRECTS {
            let mut response = self.send(&url, self.basic())?;
            let challenges = response.headers().get_all(header::WWW_AUTHENTICATE);
            let wants_ticket = challenges.iter().any(|it| it.as_bytes().to_ascii_lowercase().starts_with(b"negotiate"));
            if response.status() == StatusCode::UNAUTHORIZED && wants_ticket && self.is_home(&url) {
                let ticket = unskew_hs2::web::negotiate("HTTP/_HOST", url.host_str().unwrap_or_default());
                response = self.send(&url, Some(ticket.map_err(io::Error::other)?))?;
            }
            let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection());
            match location.and_then(|it| url.join(it.to_str().ok()?).ok()).filter(|it| is_web(it.scheme())) {
                Some(next) => url = bare(&next, true),
                None => return self.accepted(Answer { url, response }),
            }
        }
        Err(invalid(say!("it redirects more than {MAX_REDIRECTS} times", "重定向超过了 {MAX_REDIRECTS} 次")))
    }

    fn send(&self, url: &Url, authorization: Option<String>) -> io::Result<Response<Body>> {
        let mut request = self.agent.get(url.as_str());
        if self.is_home(url) {
            // Hadoop's simple mode takes the user's word for it.
            let has = |name: &str| url.query_pairs().any(|(own, _)| own == name);
            request =
                request.query_pairs(self.home.query_pairs().filter(|(name, _)| name == "user.name" && !has(name)));
            let cookies = self.cookies.lock().unwrap_or_else(PoisonError::into_inner);
            let cookies: Vec<_> = cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let cookies = Some(cookies.join("; ")).filter(|all| !all.is_empty());
            for (name, value) in [(header::COOKIE, cookies), (header::AUTHORIZATION, authorization)] {
                request = value.into_iter().fold(request, |request, value| request.header(&name, value));
            }
        }
        let response = request.call().map_err(|error| {
            let server = url.origin().ascii_serialization();
            invalid(say!("cannot reach {server}: {error}", "无法连接 {server}：{error}"))
        })?;
        let given = response.headers().get_all(header::SET_COOKIE).iter().filter(|_| self.is_home(url));
        for (name, value) in given.filter_map(|header| header.to_str().ok()?.split(';').next()?.split_once('=')) {
            self.set_cookie(name.trim(), value);
        }
        Ok(response)
    }

    fn accepted(&self, answer: Answer) -> io::Result<Answer> {
        let (status, place) = (answer.response.status(), bare(&answer.url, false));
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if !self.is_home(&answer.url) => Err(invalid(say!(
                "it leads to {place}, which asks for a login; credentials do not follow a redirect, so give that URL \
                 itself if you trust it",
                "它跳转到了需要登录的 {place}；凭据不会随重定向发送，如果信任该地址，请直接指定它"
            ))),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(invalid(say!(
                "the server refuses the login (HTTP {status}); run kinit, or put USER:PASSWORD@ or ?user.name=USER in \
                 the URL",
                "服务端拒绝登录（HTTP {status}）；请先运行 kinit，或在 URL 中加上 USER:PASSWORD@ 或 ?user.name=USER"
            ))),
            _ => Ok(answer),
        }
    }

    fn basic(&self) -> Option<String> {
        let pair = format!("{}:{}", self.home.username(), self.home.password()?);
        Some(format!("Basic {}", BASE64.encode(percent_decode_str(&pair).collect::<Vec<u8>>())))
    }

    fn is_home(&self, url: &Url) -> bool {
        url.origin() == self.home.origin()
    }
}

impl Answer {
    pub fn body(self) -> io::Result<impl Read> {
        let (status, place) = (self.response.status(), bare(&self.url, false));
        match status {
            StatusCode::OK => Ok(self.response.into_body().into_reader()),
            _ => Err(invalid(say!("{place} answers HTTP {status}", "{place} 返回了 HTTP {status}"))),
        }
    }

    pub fn json(self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.body()?.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == MAX_TEXT_BYTES {
            return Err(invalid(say!("an answer is larger than {} MiB", "响应超过了 {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        match bytes.trim_ascii_start().first() {
            Some(b'{' | b'[') => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ => Err(invalid(login_page())),
        }
    }
}

pub fn is_web(scheme: &str) -> bool {
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// Without a user and a password. Without its parameters too, it may be shown.
pub fn bare(url: &Url, keeps_parameters: bool) -> Url {
    let mut bare = url.clone();
    let _ = (bare.set_username(""), bare.set_password(None));
    bare.set_query(url.query().filter(|_| keeps_parameters));
    bare.set_fragment(None);
    bare
}
