//! Gitea on loopback and SQLite, with one user and a token.

use std::net::TcpStream;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Machine, Running, World, eventually, http, project_file, text};

const PROGRAM: &str = "target/real/gitea/bin/gitea";

pub struct Gitea {
    _server: Running,
    port: u16,
    host: Machine,
    pub token: String,
}

impl Gitea {
    pub fn start(world: &World) -> Self {
        let (host, port) = (
            world
                .machine("gitea")
                .with_real_path()
                .with("USER", "gitea"),
            http::free_port(),
        );
        let (program, data) = (project_file(PROGRAM), text(&host.home));
        assert!(program.exists(), "tests/real/run installs Gitea");
        let settings = format!(
            "WORK_PATH = {data}\nRUN_MODE = prod\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nPATH = {data}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 30000\n[repository]\nROOT = {data}/repositories\n\
             [security]\nINSTALL_LOCK = true\n[log]\nLEVEL = Warn\n[cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n"
        );
        let config = world.write("gitea/app.ini", settings);
        let gitea = |line: &str| {
            Running::start(
                &mut host.command(
                    &program,
                    &[
                        &["--config", text(&config)],
                        &line.split(' ').collect::<Vec<_>>()[..],
                    ]
                    .concat(),
                ),
                b"",
            )
        };
        gitea("migrate").finish().exits(0);
        gitea("admin user create --username team --random-password --email team@debate.invalid --must-change-password=false").finish().exits(0);
        let token = gitea("admin user generate-access-token --username team --scopes all --raw")
            .finish()
            .exits(0)
            .stdout
            .trim()
            .lines()
            .last()
            .unwrap()
            .to_owned();
        let server = gitea("web");
        eventually("Gitea listened", || {
            assert!(
                server.is_running(),
                "{}{}",
                server.stdout(),
                server.stderr()
            );
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self {
            _server: server,
            port,
            host: host.clone(),
            token,
        }
    }

    /// Another token of the same user.
    pub fn token_for(&self, scopes: &str) -> String {
        let config = self.host.home.join("app.ini");
        let line = format!(
            "--config {} admin user generate-access-token --username team --token-name other --scopes {scopes} --raw",
            text(&config)
        );
        let made = self.host.tool(
            text(&project_file(PROGRAM)),
            &Vec::from_iter(line.split(' ')),
        );
        made.exits(0)
            .stdout
            .trim()
            .lines()
            .last()
            .unwrap()
            .to_owned()
    }

    pub fn try_api(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let (status, reply) = self.send(method, path, body);
        (status, serde_json::from_str(&reply).unwrap_or_default())
    }

    pub fn send(&self, method: &str, path: &str, body: &Value) -> (u16, String) {
        let headers = [
            &format!("Authorization: token {}", self.token),
            "Content-Type: application/json",
        ];
        let (status, _, reply) = http::send(
            self.port,
            &format!("{method} /api/v1{path}"),
            &headers,
            &body.to_string(),
        );
        (status, reply)
    }

    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: &Value) -> Value {
        let (status, reply) = self.try_api(method, path, body);
        assert!(status < 300, "{method} {path}: {status} {reply}");
        reply
    }

    /// A private repository with one commit on `main`. Returns its URL.
    pub fn repository(&self, name: &str) -> String {
        self.api(
            "POST",
            "/user/repos",
            &json!({"name": name, "private": true, "auto_init": true, "default_branch": "main"}),
        );
        format!("{}/team/{name}.git", self.site())
    }

    pub fn site(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.host.home.join(format!("repositories/team/{name}.git"))
    }

    /// A machine whose credential helper gives `token`.
    pub fn client(&self, world: &World, name: &str, token: &str) -> Machine {
        let machine = world.machine(name).with_real_path();
        machine.git(&[
            "config",
            "--global",
            "credential.helper",
            &format!("!f() {{ echo username=team; echo password={token}; }}; f"),
        ]);
        machine
    }
}
