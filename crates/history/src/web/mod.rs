//! Applications on a History Server, in a live Spark UI, or behind YARN's proxy.

mod client;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use unskew_words::{phrase, say};
use url::Url;

use crate::format::login_page;
use crate::hive::console::tez_history;
use crate::json::parsed;
use crate::model::{Application, History};
use crate::{Unread, invalid, spark};
use client::{Client, bare, is_web};

/// Without `since`, a server that has more is asked for a date.
const MAX_UNDATED: usize = 200;
const MAX_DOWNLOAD_BYTES: u64 = 16 << 30;
/// The first words of the paths of a Spark UI's own pages.
const PAGES: &[&str] =
    &["api", "history", "jobs", "stages", "storage", "environment", "executors", "SQL", "sqlserver", "kyuubi"];

/// How to reach servers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Web {
    /// The resource manager's URL, for applications that are given by their id.
    pub resource_manager: Option<String>,
    /// Of a server's applications, those that started from this day on, as in `2026-01-02`.
    pub since: Option<String>,
    /// The certificates to trust, in PEM or JKS form, in place of the system's.
    pub trust_store: Option<PathBuf>,
}

/// One attempt of an application.
pub(crate) struct Remote {
    client: Arc<Client>,
    /// In the REST API.
    url: Url,
    application: Application,
    is_complete: bool,
}

pub(crate) enum Fetched {
    Zip(File),
    Live(Box<History>),
}

/// What a URL points at.
struct Address {
    /// Where `api` is.
    root: Url,
    application: Option<String>,
    attempt: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    id: String,
    name: String,
    /// The latest is first.
    attempts: Vec<Attempt>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attempt {
    attempt_id: Option<String>,
    completed: bool,
}

pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| is_web(scheme))
}

pub fn is_application_id(text: &str) -> bool {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let numbers = text.strip_prefix("application_").and_then(|rest| rest.split_once('_'));
    numbers.is_some_and(|(started, number)| is_number(started) && is_number(number))
}

/// Whether it may be given as `Web::since`.
pub fn is_day(text: &str) -> bool {
    chrono::NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok()
}

impl Web {
    pub(crate) fn applications(&self, address: &str) -> Result<Vec<Remote>, Unread> {
        let (name, url) = match is_application_id(address) {
            true => (address.to_owned(), self.on_yarn(address)),
            false => match web_url(address) {
                Ok(url) => (bare(&url, false).into(), Ok(url)),
                Err(error) => ("URL".to_owned(), Err(error)),
            },
        };
        url.and_then(|url| self.at(&url)).map_err(|error| Unread::new(name, error))
    }

    fn on_yarn(&self, id: &str) -> io::Result<Url> {
        let manager = self.resource_manager.as_deref().ok_or_else(|| {
            invalid(phrase(
                "there is no such file; to ask YARN for it, give --resource-manager URL",
                "没有这个文件；要向 YARN 查询，请指定 --resource-manager URL",
            ))
        })?;
        let mut url = web_url(&if is_url(manager) { manager.to_owned() } else { format!("http://{manager}") })?;
        let root = url.path().trim_end_matches('/').trim_end_matches("/cluster");
        url.set_path(&format!("{root}/cluster/app/{id}"));
        Ok(url)
    }

    fn at(&self, url: &Url) -> io::Result<Vec<Remote>> {
        let client = Arc::new(Client::new(url.clone(), self.trust_store.as_deref())?);
        let mut address = Address::of(&through_proxy(&client, url)?);
        // Anyone but the owner is otherwise shown a warning, in HTML.
        if let Some(id) = segments(&address.root).last().filter(|last| is_application_id(last)) {
            client.set_cookie(&format!("checked_{id}"), "true");
        }
        let mut answer = client.get(&self.listing(&address))?;
        // The proxy sends those who ask for a finished application to its page on the History Server.
        if segments(&answer.url).contains(&"history") && address.application.is_none() {
            address = Address::of(&answer.url);
            answer = client.get(&self.listing(&address))?;
        }
        let text = answer.json()?;
        let listed = if address.application.is_some() { vec![parsed(&text)?] } else { parsed::<Vec<Listed>>(&text)? };
        if listed.len() > MAX_UNDATED && self.since.is_none() {
            return Err(invalid(say!(
                "the server has more than {MAX_UNDATED} applications; give one's URL, or --since DATE",
                "服务端的应用超过 {MAX_UNDATED} 个；请指定某个应用的 URL，或加上 --since DATE"
            )));
        }
        let remotes: Vec<Remote> = listed.iter().flat_map(|listed| address.attempts(listed, &client)).collect();
        if remotes.is_empty() {
            return Err(invalid(phrase("the server has no such application", "服务端没有符合条件的应用")));
        }
        Ok(remotes)
    }

    fn listing(&self, address: &Address) -> Url {
        let mut url = address.api(address.application.as_deref());
        match (&address.application, &self.since) {
            (Some(_), _) => {}
            (None, Some(day)) => drop(url.query_pairs_mut().append_pair("minDate", day)),
            (None, None) => url.set_query(Some(&format!("limit={}", MAX_UNDATED + 1))),
        }
        url
    }
}

/// For an application's page in the resource manager, the URL of its own UI.
fn through_proxy(client: &Client, url: &Url) -> io::Result<Url> {
    let [root @ .., "cluster", "app", id] = &segments(url)[..] else { return Ok(url.clone()) };
    let at = |path: &[&str]| with_path(url, &[root, path].concat());
    let report: Value = parsed(&client.get(&at(&["ws", "v1", "cluster", "apps", id]))?.json()?)?;
    match report["app"]["applicationType"].as_str().unwrap_or_default().to_uppercase() {
        kind if kind.contains("SPARK") => Ok(at(&["proxy", id])),
        kind if kind == "TEZ" => {
            Err(invalid(say!("this application runs on Tez. {}", "这是一个 Tez 应用。{}", tez_history(id))))
        }
        _ => Err(invalid(phrase(
            "this is no Spark application; of a MapReduce job, give the .jhist file",
            "这不是 Spark 应用；MapReduce 作业请提供它的 .jhist 文件",
        ))),
    }
}

impl Address {
    fn of(url: &Url) -> Self {
        let segments = segments(url);
        let (root, rest) =
            segments.split_at(segments.iter().position(|it| PAGES.contains(it)).unwrap_or(segments.len()));
        let (application, attempt) = match rest {
            ["history", id, rest @ ..] | ["api", "v1", "applications", id, rest @ ..] => {
                (Some((*id).to_owned()), rest.first().filter(|it| it.parse::<u32>().is_ok()).map(|it| (*it).to_owned()))
            }
            _ => (None, None),
        };
        Self { root: with_path(url, root), application, attempt }
    }

    fn api<'a>(&self, rest: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.root.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(["api", "v1", "applications"]).extend(rest);
        }
        url
    }

    fn attempts(&self, listed: &Listed, client: &Arc<Client>) -> Vec<Remote> {
        let asked = listed.attempts.iter().filter(|it| self.attempt.is_none() || it.attempt_id == self.attempt);
        let remote = |attempt: &Attempt| Remote {
            client: client.clone(),
            url: self.api([listed.id.as_str()].into_iter().chain(attempt.attempt_id.as_deref())),
            application: Application { id: listed.id.clone(), name: listed.name.clone(), ..Application::default() },
            is_complete: attempt.completed,
        };
        asked.map(remote).collect()
    }
}

impl Remote {
    pub fn name(&self) -> String {
        self.url.to_string()
    }

    /// Only a History Server has a log to give. A live UI gives an empty zip.
    pub fn fetch(&self) -> io::Result<Fetched> {
        match self.download() {
            Ok(Some(file)) => return Ok(Fetched::Zip(file)),
            Err(error) if self.is_complete => return Err(error),
            _ => {}
        }
        let get = |path: &str| self.client.get(&self.below(path)?)?.json();
        spark::rest::running(self.application.clone(), &get).map(|history| Fetched::Live(history.into()))
    }

    fn download(&self) -> io::Result<Option<File>> {
        let (mut body, mut file) = (self.client.get(&self.below("logs")?)?.body()?, tempfile::tempfile()?);
        let mut start = Vec::new();
        body.by_ref().take(4).read_to_end(&mut start)?;
        match &start[..] {
            [] | b"PK\x05\x06" if !self.is_complete => return Ok(None),
            [] | [b'P', b'K', ..] => {}
            _ => return Err(invalid(login_page())),
        }
        if io::copy(&mut start.chain(body).take(MAX_DOWNLOAD_BYTES), &mut file)? == MAX_DOWNLOAD_BYTES {
            return Err(invalid(say!(
                "its log is larger than {} GiB",
                "它的日志超过了 {} GiB",
                MAX_DOWNLOAD_BYTES >> 30
            )));
        }
        file.rewind().map(|()| Some(file))
    }

    fn below(&self, path: &str) -> io::Result<Url> {
        web_url(&format!("{}/{path}", self.url))
    }
}

fn web_url(text: &str) -> io::Result<Url> {
    Url::parse(text).map_err(|error| invalid(say!("the URL is malformed: {error}", "URL 格式有误：{error}")))
}

fn segments(url: &Url) -> Vec<&str> {
    url.path().split('/').filter(|segment| !segment.is_empty()).collect()
}

fn with_path(url: &Url, segments: &[&str]) -> Url {
    let mut url = bare(url, false);
    url.set_path(&segments.join("/"));
    url
}
