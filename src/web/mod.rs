//! `debate serve`: the inbox and the debates in a browser, on loopback, behind a token.

mod forms;
mod guard;
mod hints;
mod pages;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Form, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use tokio::sync::watch;

use self::forms::Fields;
use self::guard::Pass;
use crate::app::signing::sign::Written;
use crate::app::{App, wait};
use crate::config::Config;
use crate::error::{Code, Error, Failure, Notice, Notices, Result};
use crate::protocol::limits;
use crate::system;
use pages::Site;

const LONG_POLL: Duration = Duration::from_secs(20);

type Shared = State<Arc<Server>>;

struct Server {
    config: Config,
    offline: bool,
    /// Who signs what the forms send.
    name: Option<String>,
    pass: Arc<Pass>,
    /// Counts the changes to the store.
    version: watch::Sender<u64>,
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
            .flag_hint("choose another with --port, or 0 for any")
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
    let port = listener
        .set_nonblocking(true)
        .and_then(|()| listener.local_addr())
        .map_err(failed)?
        .port();
    App::new(config.clone(), offline)?;
    let server = Arc::new(Server {
        config,
        offline,
        name,
        pass: Arc::new(Pass {
            token: system::random_hex(16),
            port,
        }),
        version: watch::Sender::new(0),
    });
    let follower = Arc::clone(&server);
    std::thread::spawn(move || follower.follow());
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
    let asset = |kind: &'static str, text: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
    };
    Router::new()
        .route("/", get(home))
        .route("/search", get(search))
        .route("/d/{slug}", get(|state, slug| debate(state, slug, false)))
        .route(
            "/d/{slug}/review",
            get(|state, slug| debate(state, slug, true))
                .post(|state, slug, form| submit(state, slug, form, forms::review)),
        )
        .route(
            "/d/{slug}/answer",
            post(|state, slug, form| submit(state, slug, form, forms::answer)),
        )
        .route(
            "/d/{slug}/resolve",
            post(|state, slug, form| submit(state, slug, form, forms::resolve)),
        )
        .route("/changes", get(changes))
        .route(
            "/style.css",
            asset("text/css; charset=utf-8", crate::render::html::STYLE),
        )
        .route(
            "/live.js",
            asset("text/javascript; charset=utf-8", include_str!("live.js")),
        )
        // A form spells each byte of a body in up to three.
        .layer(DefaultBodyLimit::max(4 * limits::BODY_BYTES))
        .layer(axum::middleware::from_fn_with_state(
            Arc::clone(&server.pass),
            guard::check,
        ))
        .with_state(server)
}

impl Server {
    /// Fetches in the background, so that no page waits for the network.
    fn follow(&self) {
        let mut known = None;
        loop {
            let followed = App::new(self.config.clone(), self.offline).and_then(|app| {
                wait::follow_all(&app, || {
                    let now = Some((app.store.repo.branches()?, app.store.undelivered()?));
                    if std::mem::replace(&mut known, now) != known {
                        self.version.send_modify(|version| *version += 1);
                    }
                    Ok(())
                })
            });
            followed.err().inspect(|error| {
                self.config
                    .notices
                    .tell(format!("live updates are paused: {error}"))
            });
            std::thread::sleep(Duration::from_secs(10));
        }
    }

    /// Runs `work` off the event loop. A failure becomes a page that leads `back` and keeps the user's `text`.
    async fn respond(
        self: Arc<Self>,
        back: String,
        text: String,
        work: impl FnOnce(&Server, &Site) -> Result<Response> + Send + 'static,
    ) -> Response {
        let site = Site {
            token: self.pass.token.clone(),
            name: self.name.clone(),
            version: *self.version.borrow(),
        };
        let respond = move || {
            work(&self, &site).unwrap_or_else(|error| {
                let status = match error.failure {
                    _ if error.code == Code::NotFound => StatusCode::NOT_FOUND,
                    Failure::Remote => StatusCode::BAD_GATEWAY,
                    _ => StatusCode::UNPROCESSABLE_ENTITY,
                };
                (status, Html(pages::problem(&site, &error, &back, &text))).into_response()
            })
        };
        tokio::task::spawn_blocking(respond)
            .await
            .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }

    async fn page(
        self: Arc<Self>,
        make: impl FnOnce(&App, &Site) -> Result<String> + Send + 'static,
    ) -> Response {
        let work = |server: &Server, site: &Site| {
            Ok(Html(make(&App::new(server.config.clone(), true)?, site)?).into_response())
        };
        self.respond("/".to_owned(), String::new(), work).await
    }
}

async fn home(State(server): Shared) -> Response {
    server.page(pages::home).await
}

async fn search(State(server): Shared, Query(mut query): Query<Fields>) -> Response {
    server
        .page(move |app, site| pages::search(app, site, &query.remove("q").unwrap_or_default()))
        .await
}

async fn debate(State(server): Shared, Path(slug): Path<String>, reviewing: bool) -> Response {
    server
        .page(move |app, site| pages::debate(app, site, &slug, reviewing))
        .await
}

async fn submit(
    State(server): Shared,
    Path(slug): Path<String>,
    Form(fields): Form<Fields>,
    action: forms::Submit,
) -> Response {
    let back = pages::path_of(&slug)
        + if fields.contains_key("verdict") {
            "/review"
        } else {
            ""
        };
    let (next, text) = (
        format!("{back}?token={}", server.pass.token),
        fields.get("text").cloned().unwrap_or_default(),
    );
    let work = move |server: &Server, _: &Site| {
        let name = server
            .name
            .as_deref()
            .ok_or_else(|| Error::usage(pages::NO_NAME))?;
        let (notices, heard) = Notices::collected();
        let app = App::new(
            Config {
                notices,
                ..server.config.clone()
            },
            server.offline,
        )?;
        let result = action(&app, &slug, name, &fields).and_then(Written::delivered);
        let heard: Vec<Notice> = heard.try_iter().collect();
        heard
            .iter()
            .for_each(|notice| server.config.notices.tell(notice.clone()));
        // The person at the page may never look at the server's terminal.
        let told = |error: Error, notice: &Notice| error.hint(notice.worded(hints::word));
        result.map_err(|error| heard.iter().fold(error, told))?;
        Ok(Redirect::to(&next).into_response())
    };
    server.respond(back, text, work).await
}

/// Answers with the version once it is no longer `since`, or after a while.
async fn changes(State(server): Shared, Query(query): Query<Fields>) -> String {
    let since = query.get("since").and_then(|since| since.parse().ok());
    let mut versions = server.version.subscribe();
    let _ = tokio::time::timeout(
        LONG_POLL,
        versions.wait_for(|version| Some(*version) != since),
    )
    .await;
    server.version.borrow().to_string()
}
