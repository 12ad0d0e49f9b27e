//! Reading the user's scripts, and replacing them without loss.

use std::cell::OnceCell;
use std::fmt::Display;
use std::fs;
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::{DecoderResult, Encoding};
use unskew_core::Problem;
use unskew_embedded::{Declined, Embedded, Written, declared_encoding};
use unskew_sql::{Span, Variables};
use unskew_words::say;

use crate::input::args::ScriptArgs;
use crate::input::{coding, dbt};
use crate::output::redact::{Shown, secrets};

pub const STDIN: &str = "<stdin>";
const MAX_SCRIPT_BYTES: u64 = 64 << 20;
/// Enough for the two lines on which Python looks for an encoding.
const MAX_HEADER_BYTES: usize = 1024;

pub struct ScriptFile {
    /// As messages name it.
    pub name: String,
    /// The SQL, with its byte-order mark and line ends, so that they are written back. Of any other kind of
    /// file it is the SQL inside, whose lines `line` gives.
    pub text: String,
    embedded: Option<Embedded>,
    /// For a dbt model, whether its adapter is one for Spark.
    model_is_for_spark: Option<bool>,
    encoding: &'static Encoding,
    /// What a Python file's coding line calls it.
    coding: Option<String>,
    shown: OnceCell<Shown>,
}

pub struct Changed {
    /// The whole of it.
    pub file: String,
    pub sql: String,
    pub declined: Vec<Declined>,
}

impl ScriptFile {
    /// Like `read`, but a dbt model is read as it was compiled.
    pub fn read_script(path: &Path, script: &ScriptArgs) -> Result<Self> {
        let mut file = Self::read(path, script.encoding)?;
        if let Some(model) = dbt::model(path, file.embedded.as_ref().map_or(&file.text, Embedded::file))? {
            (file.embedded, file.model_is_for_spark) = (Some(model.embedded), Some(model.is_for_spark));
        }
        file.embedded =
            file.embedded.map(|it| if script.host.views_are_tables { it.with_views_as_tables() } else { it });
        file.text = file.embedded.as_ref().map_or(file.text, |embedded| embedded.sql().to_owned());
        Ok(file)
    }

    /// Reads `path`, or standard input for `-`.
    pub fn read(path: &Path, encoding: &'static Encoding) -> Result<Self> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { STDIN.to_owned() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let mut fill = |input: &mut dyn Read| input.take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes);
        let read =
            if from_stdin { fill(&mut io::stdin()) } else { fs::File::open(path).and_then(|mut file| fill(&mut file)) };
        read.with_context(|| cannot_read(&name))?;
        ensure!(
            bytes.len() as u64 <= MAX_SCRIPT_BYTES,
            say!("{name} is larger than {} MiB", "{name} 超过了 {} MiB", MAX_SCRIPT_BYTES >> 20)
        );

        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_HEADER_BYTES)]);
        let coding = declared_encoding(&name, &start).map(str::to_owned);
        let declared = coding.as_ref().map(|label| coding::encoding(label, &name)).transpose()?;
        let encoding = declared.unwrap_or(encoding);
        let mut text = String::with_capacity(bytes.len() * 3 + 4);
        let mut decoder = encoding.new_decoder_without_bom_handling();
        if decoder.decode_to_string_without_replacement(&bytes, &mut text, true).0 != DecoderResult::InputEmpty {
            let line = 1 + text.matches('\n').count();
            ensure!(
                declared.is_none(),
                say!(
                    "{name}:{line}: this is not {} text, which the file's coding line says it is",
                    "{name}:{line}：这不是文件的 coding 行所声明的 {} 编码的文本",
                    encoding.name()
                )
            );
            bail!(say!(
                "{name}:{line}: this is not {} text; name its real encoding, as in --encoding gbk or --encoding utf-8",
                "{name}:{line}：这不是 {} 编码的文本；请指定实际编码，如 --encoding gbk 或 --encoding utf-8",
                encoding.name()
            ));
        }
        let embedded = Embedded::find(&name, &text);
        let text = embedded.as_ref().map_or(text, |embedded| embedded.sql().to_owned());
        Ok(Self { embedded, encoding, coding, ..Self::inline(&name, text) })
    }

    /// A script that is in no file.
    pub fn inline(name: &str, text: String) -> Self {
        Self {
            name: name.to_owned(),
            text,
            embedded: None,
            model_is_for_spark: None,
            encoding: encoding_rs::UTF_8,
            coding: None,
            shown: OnceCell::new(),
        }
    }

    /// A script whose variables have their values, of which some may be secret.
    pub fn filled(name: &str, text: String) -> Self {
        Self { shown: Shown::of_filled(&text).into(), ..Self::inline(name, text) }
    }

    /// The SQL as reports may quote it.
    pub fn shown(&self) -> &Shown {
        self.shown.get_or_init(|| Shown::of(&self.text))
    }

    /// Such as `job.sql:7`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.name, self.line(span))
    }

    /// The line of the file on which a part of the SQL starts.
    pub fn line(&self, span: Span) -> usize {
        self.embedded.as_ref().map_or_else(|| span.line(&self.text), |embedded| embedded.line(span.start))
    }

    /// The same for a whole line of the SQL.
    pub fn line_of(&self, sql_line: usize) -> usize {
        let start: usize = self.text.split_inclusive('\n').take(sql_line.saturating_sub(1)).map(str::len).sum();
        self.line(Span::at(start))
    }

    /// A line of the file itself, counted from 1.
    pub fn written_line(&self, line: usize) -> &str {
        self.embedded.as_ref().map_or(&*self.text, Embedded::file).lines().nth(line - 1).unwrap_or_default()
    }

    pub fn is_model(&self) -> bool {
        self.model_is_for_spark.is_some()
    }

    pub fn is_for_spark(&self) -> bool {
        self.model_is_for_spark.unwrap_or_else(|| self.embedded.as_ref().is_some_and(Embedded::is_for_spark))
    }

    pub fn remarks(&self) -> impl Iterator<Item = (usize, &str)> {
        self.embedded.iter().flat_map(Embedded::remarks)
    }

    pub fn why_empty(&self) -> Option<&str> {
        self.embedded.as_ref()?.why_empty()
    }

    /// A problem's reason, or a better one that only the file around the SQL knows.
    pub fn reason<'a>(&'a self, problem: &'a Problem) -> &'a str {
        let known = self.embedded.as_ref().and_then(|embedded| embedded.why_unread(problem.span.start));
        known.unwrap_or(&problem.reason)
    }

    pub fn check_has_sql(&self) -> Result<()> {
        self.why_empty().map_or(Ok(()), |why| Err(anyhow!(say!("{}: {why}", "{}：{why}", self.name))))
    }

    pub fn keep_look_alikes(&self, variables: &mut Variables) {
        self.embedded.iter().for_each(|embedded| embedded.keep_look_alikes(variables));
    }

    pub fn is_python(&self) -> bool {
        self.embedded.as_ref().is_some_and(Embedded::is_python)
    }

    /// The first line on which two programs differ outside their SQL.
    pub fn first_difference_around(&self, other: &Self) -> Option<usize> {
        self.embedded.as_ref()?.first_difference_around(other.embedded.as_ref()?)
    }

    /// The line and the name of the first hole that two programs fill in different ways.
    pub fn first_filled_otherwise(&self, other: &Self) -> Option<(usize, &str)> {
        self.embedded.as_ref()?.first_filled_otherwise(other.embedded.as_ref()?)
    }

    /// Whether the SQL is only a part of a program or a model, which decides when and whether it runs.
    pub fn is_embedded(&self) -> bool {
        self.embedded.is_some()
    }

    /// The file as it would be with `sql` in place of `self.text`, as far as that is safe.
    pub fn with_sql(&self, sql: &str) -> Result<Changed> {
        let Some(embedded) = &self.embedded else {
            return Ok(Changed { file: sql.to_owned(), sql: sql.to_owned(), declined: Vec::new() });
        };
        let written = embedded.write_back_where_safe(sql, |added| self.objection(added));
        let Written { file, sql, declined, .. } =
            written.map_err(|error| anyhow!("{}:{}: {error}", self.name, error.line))?;
        Ok(Changed { file, sql, declined })
    }

    fn objection(&self, added: &str) -> Option<String> {
        let wide: String = added.chars().filter(|character| !character.is_ascii()).collect();
        if let Some(label) = self.coding.as_ref().filter(|label| !coding::has(label, self.encoding, &wide)) {
            return Some(say!(
                "it adds a character that `{label}`, the encoding of its coding line, lacks",
                "改写加入了 coding 行声明的编码 `{label}` 中没有的字符"
            ));
        }
        // In GBK and its like, half of a character may be a byte that a shell acts on.
        self.encoding.encode(&wide).0.iter().any(|byte| b"\\`$\"'".contains(byte)).then(|| {
            say!(
                "in {}, a byte of one of its characters would be read as a backslash or a quote",
                "在 {} 编码下，其中某个字符的一个字节会被当作反斜杠或引号",
                self.encoding.name()
            )
        })
    }

    /// `text` in this file's encoding.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>> {
        let (bytes, _, lossy) = self.encoding.encode(text);
        ensure!(
            !lossy,
            say!(
                "a hot value cannot be written in {}; save the script as UTF-8",
                "有热点值无法用 {} 编码写出；请把脚本另存为 UTF-8",
                self.encoding.name()
            )
        );
        Ok(bytes.into_owned())
    }
}

pub fn cannot_read(name: impl Display) -> String {
    let name = secrets::typed(&name.to_string());
    say!("cannot read {name}", "无法读取 {name}")
}

/// Replaces `path` in one step, through a link and with its permissions kept.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_like(path, bytes, None)
}

/// Like `replace`, but a new file gets the mode of `original`, as its copy would.
pub fn replace_like(path: &Path, bytes: &[u8], original: Option<&Path>) -> Result<()> {
    let write = || -> io::Result<()> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A device or a pipe is written to, never replaced.
            return fs::write(path, bytes);
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(PermissionsExt::from_mode(0o666));
        // The library's own message would name the temporary file.
        let mut file = builder.tempfile_in(path.parent().unwrap_or(&path)).map_err(|error| error.kind())?;
        if let Some(existing) = existing {
            if existing.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            file.as_file().set_permissions(existing.permissions())?;
        } else if let Some(original) = original.and_then(|path| fs::metadata(path).ok()).filter(fs::Metadata::is_file) {
            // Its owner may write it, or the next fix would fail.
            #[cfg(unix)]
            file.as_file().set_permissions(PermissionsExt::from_mode(original.permissions().mode() & 0o777 | 0o200))?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| say!("cannot write {}", "无法写入 {}", path.display()))
}
