//! `debate serve`, the third door onto `app`: the inbox and the debates in a browser, on loopback, behind a token.
//!
//! This file has the routes. `debate` and `pages` make the pages from the local copy, while `background` talks to the
//! remote. `offers` says which forms a page has, and `forms` turns a submitted one into a request. `typing` keeps
//! what is not signed yet, and `overtaken` finds what was signed and then lost a race.
//! `code` adds a review's diff to its page, and `triage` has the forms on its findings.

mod background;
mod code;
mod debate;
mod forms;
mod guard;
mod hints;
mod offers;
mod overtaken;
mod pages;
mod paging;
mod rulings;
mod site;
mod triage;
mod typing;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Form, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use tokio::sync::watch;

use self::background::News;
use self::code::CodeRequest;
use self::debate::{PageRequest, Tab};
use self::guard::Pass;
use self::offers::Refusal;
use self::overtaken::Dismissals;
use self::site::{Site, VISIT_BYTES};
use self::typing::{Fields, FormKind, KeptForms};
use crate::app::App;
use crate::app::decisions::list::ListDecisions;
use crate::app::signing::sign::Written;
use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Notice, Notices, Result};
use crate::protocol::{Mode, Slug, limits};
use crate::render::html::STYLE;
use crate::system;

const LONG_POLL: Duration = Duration::from_secs(20);
const SCRIPTS: [(&str, &str); 3] = [
    ("/live.js", include_str!("live.js")),
    ("/morph.js", include_str!("morph.js")),
    ("/typing.js", include_str!("typing.js")),
];

type Shared = State<Arc<Server>>;

struct Server {
    config: Config,
    offline: bool,
    /// Who signs what the forms send.
    name: Option<String>,
    pass: Arc<Pass>,
    news: watch::Sender<News>,
}

/// Serves until the process ends. `ready` gets the address, token included.
pub fn serve(
    config: Config,
    offline: bool,
    name: Option<String>,
    port: u16,
    ready: impl FnOnce(&str) -> Result<()>,
) -> Result<()> {
    let failed = |error: std::io::Error| {
        Error::refused(Code::Serve, format!("cannot serve on port {port}: {error}"))
            .terminal_hint("choose another with --port, or 0 for any")
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
    listener.set_nonblocking(true).map_err(failed)?;
    let port = listener.local_addr().map_err(failed)?.port();
    App::new(config.clone(), offline)?;
    let server = Arc::new(Server {
        config,
        offline,
        name,
        pass: Arc::new(Pass {
            token: system::random_hex(16),
            port,
        }),
        news: watch::Sender::default(),
    });
    let follower = Arc::clone(&server);
    std::thread::spawn(move || background::follow(&follower.config, offline, &follower.news));
    if !offline {
        let config = server.config.clone();
        std::thread::spawn(move || background::deliver(&config));
    }
    ready(&format!(
        "http://127.0.0.1:{port}/?token={}",
        server.pass.token
    ))?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(failed)?;
    runtime
        .block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes(server)).await
        })
        .map_err(failed)
}

fn routes(server: Arc<Server>) -> Router {
    let asset = |kind: &str, text: String| {
        let kind = format!("text/{kind}; charset=utf-8");
        get(([(header::CONTENT_TYPE, kind)], text))
    };
    let tab = |tab| get(move |state, slug, query| debate(state, slug, query, tab));
    let form = |kind| post(move |state, slug, fields| submit(state, slug, fields, kind));
    let mut router = Router::new()
        .route("/", get(home))
        .route("/search", get(search))
        .route("/decisions", get(decisions))
        .route("/d/{slug}", tab(Tab::Conversation))
        .route(
            "/d/{slug}/review",
            tab(Tab::Review).merge(form(FormKind::Review)),
        )
        .route("/d/{slug}/answer", form(FormKind::Answer))
        .route("/d/{slug}/resolve", form(FormKind::Resolve))
        .route("/d/{slug}/steer", form(FormKind::Steer))
        .route("/d/{slug}/typing", post(keep_typing))
        .route("/d/{slug}/overtaken", post(dismiss_overtaken))
        .route("/d/{slug}/triage", post(submit_triage))
        .route("/d/{slug}/triage/typing", post(keep_reason))
        .route("/changes", get(changes))
        .route("/waiting", get(waiting))
        .route("/style.css", asset("css", STYLE.to_owned()));
    for (path, source) in SCRIPTS {
        // An import is a request like any other, and needs the token.
        let source = source.replace(".js\";", &format!(".js?token={}\";", server.pass.token));
        router = router.route(path, asset("javascript", source));
    }
    router
        // A form spells each byte of a body in up to three.
        .layer(DefaultBodyLimit::max(4 * limits::BODY_BYTES))
        .layer(axum::middleware::from_fn_with_state(
            Arc::clone(&server.pass),
            guard::check,
        ))
        .with_state(server)
}

fn status_of(error: &Error) -> StatusCode {
    match error.category {
        _ if error.code == Code::NotFound => StatusCode::NOT_FOUND,
        ErrorCategory::Remote => StatusCode::BAD_GATEWAY,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    }
}

impl Server {
    /// Runs `work` off the event loop. A failure becomes a page that leads `back` and keeps the user's `text`.
    async fn respond(
        self: Arc<Self>,
        back: String,
        text: String,
        work: impl FnOnce(&Server, &mut Site) -> Result<Response> + Send + 'static,
    ) -> Response {
        let news = *self.news.borrow();
        let mut site = Site {
            token: self.pass.token.clone(),
            name: self.name.clone(),
            version: news.version,
            is_cut_off: news.is_cut_off,
            visit: system::random_hex(VISIT_BYTES),
            offline: self.offline,
            questions: Vec::new(),
        };
        let respond = move || {
            work(&self, &mut site).unwrap_or_else(|error| {
                let page = pages::problem(&site, &error, &back, &text);
                (status_of(&error), Html(page)).into_response()
            })
        };
        tokio::task::spawn_blocking(respond)
            .await
            .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }

    /// The local copy, from which every page is made.
    fn read(&self, site: &mut Site) -> Result<App> {
        let app = App::new(self.config.clone(), true)?;
        site.find_questions(&app)?;
        Ok(app)
    }

    async fn page(
        self: Arc<Self>,
        make: impl FnOnce(&App, &Site) -> Result<String> + Send + 'static,
    ) -> Response {
        let work = |server: &Server, site: &mut Site| {
            let app = server.read(site)?;
            Ok(Html(make(&app, site)?).into_response())
        };
        self.respond("/".to_owned(), String::new(), work).await
    }

    /// Signs a form. What is left in `fields` was not signed.
    fn sign(
        &self,
        kind: FormKind,
        slug: &Slug,
        name: &str,
        fields: &mut Fields,
    ) -> Result<Written> {
        self.write(|app| forms::sign(app, kind, slug, name, fields))
    }

    /// The page again, with the form that was refused. If that cannot be made, the refusal is still what matters.
    fn refused(
        &self,
        site: &mut Site,
        slug: &Slug,
        request: PageRequest,
        error: Error,
    ) -> Result<Response> {
        match self
            .read(site)
            .and_then(|app| debate::page(&app, site, slug, request))
        {
            Ok(page) => Ok((status_of(&error), Html(page)).into_response()),
            Err(_) => Err(error),
        }
    }

    fn write(&self, sign: impl FnOnce(&App) -> Result<Written>) -> Result<Written> {
        let (notices, heard) = Notices::collected();
        let config = Config {
            notices,
            ..self.config.clone()
        };
        let mut result = sign(&App::new(config, self.offline)?);
        for notice in heard.try_iter() {
            // The person at the page may never look at the server's terminal.
            result = result.map_err(|error| error.hint(notice.worded(hints::word)));
            self.config.notices.tell(notice);
        }
        result
    }
}

async fn home(State(server): Shared, Query(query): Query<Fields>) -> Response {
    server
        .page(move |app, site| pages::home(app, site, &query))
        .await
}

async fn decisions(State(server): Shared, Query(query): Query<Fields>) -> Response {
    let list = ListDecisions {
        all: query.contains_key("all"),
        mode: query.get("mode").and_then(|mode| Mode::parse(mode)),
        paths: &[],
    };
    server
        .page(move |app, site| pages::decisions(app, site, list, &query))
        .await
}

async fn search(State(server): Shared, Query(query): Query<Fields>) -> Response {
    server
        .page(move |app, site| pages::search(app, site, &query))
        .await
}

async fn debate(
    State(server): Shared,
    Path(slug): Path<Slug>,
    Query(mut query): Query<Fields>,
    tab: Tab,
) -> Response {
    let request = PageRequest {
        tab,
        signed: query.remove("signed"),
        read: query.remove("read"),
        refusal: None,
        code: CodeRequest::of(&query),
    };
    let work = move |server: &Server, site: &mut Site| {
        site.continue_visit(query.get("visit"));
        let app = server.read(site)?;
        Ok(Html(debate::page(&app, site, &slug, request)?).into_response())
    };
    server.respond("/".to_owned(), String::new(), work).await
}

/// Leads to the block that was signed, or shows the page again with the form as it was sent.
async fn submit(
    State(server): Shared,
    Path(slug): Path<Slug>,
    Form(mut fields): Form<Fields>,
    kind: FormKind,
) -> Response {
    let tab = Tab::of(kind);
    let (path, text) = (tab.path(&slug), fields.get("text").cloned());
    let back = path.clone();
    let work = move |server: &Server, site: &mut Site| {
        site.continue_visit(fields.get("visit"));
        let typing = KeptForms::of(&server.config, site, &slug)?;
        let is_from_a_page = fields.contains_key("form");
        let mut signed_lines = typing::commented_lines(&fields);
        let result = server.sign(kind, &slug, site.signer()?, &mut fields);
        if is_from_a_page && let Err(error) = typing.keep(kind, &fields) {
            server.config.notices.tell(&error);
        }
        let error = match result {
            // A program that posts the fields by itself learns of a failed push only from the status.
            Ok(Written {
                undelivered: Some(error),
                ..
            }) if !is_from_a_page => return Err(error),
            Ok(written) => {
                let commit = written.commit.unwrap_or_default();
                let next = format!("{path}?token={}&signed={commit}#signed", site.token);
                return Ok(Redirect::to(&next).into_response());
            }
            Err(error) => error,
        };
        signed_lines.retain(|line| !fields.contains_key(&typing::line_field(*line)));
        let request = PageRequest {
            tab,
            signed: None,
            read: None,
            code: CodeRequest::default(),
            refusal: Some(Refusal {
                kind,
                why: Notice::from(&error).worded(hints::word_beside_form),
                signed_lines,
                fields,
            }),
        };
        server.refused(site, &slug, request, error)
    };
    server.respond(back, text.unwrap_or_default(), work).await
}

/// Keeps what a form holds so far, or discards it. Nothing is signed.
async fn keep_typing(
    State(server): Shared,
    Path(slug): Path<Slug>,
    Form(mut fields): Form<Fields>,
) -> Response {
    let back = Tab::Conversation.path(&slug);
    let work = move |server: &Server, site: &mut Site| {
        let kind = forms::required(&fields, "form")?;
        site.continue_visit(fields.get("visit"));
        let typing = KeptForms::of(&server.config, site, &slug)?;
        if !fields.contains_key("discard") {
            typing.keep(kind, &fields)?;
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        typing::clear_input(&mut fields);
        typing.keep(kind, &fields)?;
        let next = format!("{}?token={}", Tab::of(kind).path(&slug), site.token);
        Ok(Redirect::to(&next).into_response())
    };
    server.respond(back, String::new(), work).await
}

/// Stops telling of blocks that were overtaken. Their drafts and commits stay in the store.
async fn dismiss_overtaken(
    State(server): Shared,
    Path(slug): Path<Slug>,
    Form(fields): Form<Fields>,
) -> Response {
    let tab = match fields.contains_key("reviewing") {
        true => Tab::Review,
        false => Tab::Conversation,
    };
    let path = tab.path(&slug);
    let back = path.clone();
    let work = move |server: &Server, site: &mut Site| {
        let kept: String = forms::required(&fields, "kept")?;
        Dismissals::of(&server.config, site.signer()?, &slug)?.add(&kept)?;
        Ok(Redirect::to(&format!("{path}?token={}", site.token)).into_response())
    };
    server.respond(back, String::new(), work).await
}

/// Dismisses, defers or restores a finding, and leads back to it in the diff that was shown.
async fn submit_triage(
    State(server): Shared,
    Path(slug): Path<Slug>,
    Form(fields): Form<Fields>,
) -> Response {
    let (path, text) = (Tab::Review.path(&slug), fields.get("text").cloned());
    let back = path.clone();
    let work = move |server: &Server, site: &mut Site| {
        site.continue_visit(fields.get("visit"));
        let (name, mut code) = (site.signer()?, CodeRequest::of(&fields));
        let id = triage::finding(&fields)?;
        let result = server.write(|app| triage::sign(app, &slug, name, id, &fields));
        let mut unsigned = fields.clone();
        if result.is_ok() {
            typing::clear_input(&mut unsigned);
        }
        if let Err(error) = KeptForms::of(&server.config, site, &slug)?.keep(id, &unsigned) {
            server.config.notices.tell(&error);
        }
        let error = match result {
            Ok(written) => {
                let (commit, diff) = (written.commit.unwrap_or_default(), code.query());
                let next = format!("{path}?token={}&signed={commit}{diff}#signed", site.token);
                return Ok(Redirect::to(&next).into_response());
            }
            Err(error) => error,
        };
        code.refusal = Some(triage::TriageRefusal {
            id,
            why: Notice::from(&error).worded(hints::word_beside_form),
            fields,
        });
        let request = PageRequest {
            tab: Tab::Review,
            signed: None,
            read: None,
            refusal: None,
            code,
        };
        server.refused(site, &slug, request, error)
    };
    server.respond(back, text.unwrap_or_default(), work).await
}

/// Keeps the reason that a finding's form holds so far.
async fn keep_reason(
    State(server): Shared,
    Path(slug): Path<Slug>,
    Form(fields): Form<Fields>,
) -> Response {
    let back = Tab::Review.path(&slug);
    let work = move |server: &Server, site: &mut Site| {
        site.continue_visit(fields.get("visit"));
        let kept = KeptForms::of(&server.config, site, &slug)?;
        kept.keep(triage::finding(&fields)?, &fields)?;
        Ok(StatusCode::NO_CONTENT.into_response())
    };
    server.respond(back, String::new(), work).await
}

/// The start of the title, for a hidden tab. It shows nobody anything, so it must not load a page.
async fn waiting(State(server): Shared) -> Response {
    server.page(|_, site| Ok(site.title_prefix())).await
}

/// Answers with the version once it is no longer `since`, or after a while.
async fn changes(State(server): Shared, Query(query): Query<Fields>) -> String {
    let since = query.get("since").and_then(|since| since.parse().ok());
    let mut news = server.news.subscribe();
    let _ =
        tokio::time::timeout(LONG_POLL, news.wait_for(|news| Some(news.version) != since)).await;
    server.news.borrow().version.to_string()
}
