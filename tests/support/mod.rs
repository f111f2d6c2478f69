//! Machines and remotes for tests. Each machine has an emptied environment and a HOME of its own.
// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod by_hand;
pub mod deciding;
pub mod gitea;
pub mod http;
pub mod llama_cpp;
pub mod mcp;
pub mod ollama;
pub mod procfs;
pub mod project;
pub mod providers;
pub mod reviewing;
pub mod sandbox;
pub mod scripted;
pub mod session;
pub mod sshd;
pub mod team;
pub mod terminal;
pub mod usage;

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const DEBATE: &str = env!("CARGO_BIN_EXE_debate");
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
pub const SUMMARY: &str = "### Agreed Points\n- Cron.\n### Unresolved Disagreements\nNone.\n### Assumptions\n- One host.\n\
    ### Milestones\n1. Lock.\n### Success Criteria\n- No overlap.\n### Risks\n- None.\n### Next Steps\n- Do it.";

pub fn turn(thesis: &str, challenges: &str) -> String {
    format!(
        "**Thesis:** {thesis}\n### Position\nBecause.\n### Agrees With\nN/A\n### Challenges\n{challenges}"
    )
}

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < PATIENCE,
            "it never happened that {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Programs from elsewhere run only where they can reach nothing but loopback.
pub fn require_isolation() {
    let routes = fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "this runs only in the namespace that tests/real/isolated makes"
    );
}

pub struct World {
    directory: TempDir,
}

impl World {
    pub fn new() -> Self {
        Self {
            directory: tempfile::Builder::new()
                .prefix("debate-test-")
                .tempdir()
                .unwrap(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().canonicalize().unwrap().join(name)
    }

    /// Only the tools that a user must have are on its PATH, so no real agent can be called by accident.
    pub fn machine(&self, name: &str) -> Machine {
        let (home, bin, temporary) = (self.path(name), self.path("bin"), self.path("tmp"));
        [&home, &temporary]
            .iter()
            .for_each(|directory| fs::create_dir_all(directory).unwrap());
        if fs::create_dir(&bin).is_ok() {
            let tools = "git git-upload-pack git-receive-pack ssh ssh-keygen ssh-agent ssh-add sh cat sed head sleep mv rm cp mkdir chmod dirname mktemp uname";
            tools.split(' ').for_each(|tool| {
                std::os::unix::fs::symlink(which::which(tool).unwrap(), bin.join(tool)).unwrap()
            });
        }
        let env = [
            ("HOME", text(&home)),
            ("PATH", text(&bin)),
            ("TMPDIR", text(&temporary)),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("AGENT_DEBATE_INTERVAL", "0.2"),
        ];
        Machine {
            env: env
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .to_vec(),
            dir: home.clone(),
            home,
            program: DEBATE.into(),
        }
    }

    /// With git's own settings, as a benchmark needs.
    pub fn stock_remote(&self, name: &str) -> PathBuf {
        self.machine("admin").git(&[
            "init",
            "--quiet",
            "--bare",
            "--initial-branch=main",
            text(&self.path(name)),
        ]);
        self.path(name)
    }

    /// With no upkeep in the background, which would change the directory under a test that copies it.
    pub fn remote(&self, name: &str) -> PathBuf {
        let remote = self.stock_remote(name);
        self.machine("admin")
            .at(&remote)
            .git(&["config", "receive.autogc", "false"]);
        remote
    }

    pub fn sharing(&self, name: &str, remote: &Path) -> Machine {
        let machine = self.machine(name);
        machine.ok(&["remote", text(remote)]);
        machine
    }

    /// Two machines that share a remote, with no debate and no keys yet.
    pub fn strangers(&self) -> [Machine; 2] {
        let remote = self.remote("remote.git");
        ["here", "there"].map(|name| self.sharing(name, &remote))
    }

    /// Machines for the seats `a` and `b` of the debate `t`, in which both have posted once.
    pub fn pair(&self) -> (Machine, Machine, PathBuf) {
        let remote = self.remote("remote.git");
        let (a, b) = (self.sharing("a", &remote), self.sharing("b", &remote));
        a.ok(&["init", "t", "a", "b", "The brief."]);
        a.ok(&["post", "t", "a", "First."]);
        b.ok(&["post", "t", "b", "Second."]);
        a.ok(&["sync", "t"]);
        (a, b, remote)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Written by a child, since a file that another thread's fork holds open for writing cannot be run.
    pub fn script(&self, name: &str, lines: &str) -> PathBuf {
        let (source, path) = (
            self.write(&format!("{name}.source"), format!("#!/bin/sh\n{lines}\n")),
            self.path(name),
        );
        Running::start(Command::new("cp").arg(&source).arg(&path), b"")
            .finish()
            .exits(0);
        fs::remove_file(source).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

#[derive(Clone)]
pub struct Machine {
    pub home: PathBuf,
    pub dir: PathBuf,
    pub program: PathBuf,
    pub env: Vec<(String, String)>,
}

impl Machine {
    pub fn with(&self, name: &str, value: &str) -> Self {
        Self {
            env: [self.env.clone(), vec![(name.to_owned(), value.to_owned())]].concat(),
            ..self.clone()
        }
    }

    pub fn at(&self, dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            ..self.clone()
        }
    }

    /// With the PATH that the tests were started with, for programs that need more than git.
    pub fn with_real_path(&self) -> Self {
        self.with("PATH", &std::env::var("PATH").unwrap())
    }

    /// Starts `debate serve`, and returns its port and its query with the token.
    pub fn serve(&self, options: &[&str]) -> (Running, u16, String) {
        let server = self.start(&[&["serve"], options].concat());
        eventually("the server printed its address", || {
            server.stdout().ends_with('\n')
        });
        let address = server.stdout();
        let (port, token) = address
            .trim()
            .strip_prefix("http://127.0.0.1:")
            .unwrap()
            .split_once('/')
            .unwrap();
        (server, port.parse().unwrap(), token.to_owned())
    }

    pub fn store(&self) -> PathBuf {
        self.home.join(".agent-debates")
    }

    /// For running git in the store's own repository.
    pub fn in_repository(&self) -> Self {
        self.at(&self.store().join("repo.git"))
    }

    pub fn key(&self, name: &str) -> PathBuf {
        self.ok(&["key", "show", name]);
        self.home.join(".config/debate/keys").join(name)
    }

    pub fn trust(&self, name: &str, owner: &Machine) {
        self.feed(
            &["trust", "add", name, "-"],
            owner.ok(&["key", "show", name]).as_bytes(),
        )
        .exits(0);
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .env_clear()
            .envs(self.env.iter().cloned())
            .current_dir(&self.dir);
        command
    }

    pub fn start(&self, args: &[&str]) -> Running {
        Running::start(&mut self.command(&self.program, args), b"")
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Ran {
        Running::start(&mut self.command(&self.program, args), input).finish()
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.feed(args, b"")
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).json()
    }

    /// A typed move in the debate `t`.
    pub fn speak(&self, seat: &str, spoken: Value) -> Ran {
        self.feed(&["speak", "t", seat], spoken.to_string().as_bytes())
    }

    /// Each point's id and status.
    #[track_caller]
    pub fn statuses(&self, topic: &str) -> String {
        let status = |point: &Value| {
            format!(
                "{} {}",
                point["id"].as_str().unwrap(),
                point["status"].as_str().unwrap()
            )
        };
        self.json(&["points", topic])["points"]
            .as_array()
            .unwrap()
            .iter()
            .map(status)
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[track_caller]
    pub fn blocks(&self, topic: &str) -> Vec<Value> {
        self.json(&["show", topic])["blocks"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// One field of every block.
    #[track_caller]
    pub fn each(&self, topic: &str, field: &str) -> Vec<String> {
        self.blocks(topic)
            .iter()
            .map(|block| block[field].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn drafts(&self) -> Vec<String> {
        let files = fs::read_dir(self.store().join("drafts"))
            .into_iter()
            .flatten();
        files
            .map(|file| {
                String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned()
            })
            .collect()
    }

    pub fn tool(&self, program: &str, args: &[&str]) -> Ran {
        Running::start(&mut self.command(program, args), b"").finish()
    }

    pub fn try_git(&self, args: &[&str]) -> Ran {
        self.tool(
            "git",
            &[
                &[
                    "-c",
                    "user.name=Test",
                    "-c",
                    "user.email=test@debate.invalid",
                ],
                args,
            ]
            .concat(),
        )
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.try_git(args).exits(0).stdout.trim_end().to_owned()
    }
}

/// A process that is ended if the test is.
pub struct Running {
    pub child: RefCell<Child>,
    /// Files rather than pipes, so that nothing can block on them and they can be read meanwhile.
    output: TempDir,
    shown: String,
}

impl Running {
    pub fn start(command: &mut Command, input: &[u8]) -> Self {
        let output = tempfile::tempdir().unwrap();
        let file = |name: &str| fs::File::create(output.path().join(name)).unwrap();
        file("in").write_all(input).unwrap();
        let stdin = Stdio::from(fs::File::open(output.path().join("in")).unwrap());
        let child = command
            .stdin(stdin)
            .stdout(file("out"))
            .stderr(file("err"))
            .spawn()
            .unwrap();
        let shown = format!(
            "{:?} {:?}",
            command.get_program(),
            command.get_args().collect::<Vec<_>>()
        )
        .chars()
        .take(400)
        .collect();
        Self {
            child: RefCell::new(child),
            output,
            shown,
        }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }

    pub fn stdout(&self) -> String {
        self.read("out")
    }

    pub fn stderr(&self) -> String {
        self.read("err")
    }

    pub fn is_running(&self) -> bool {
        self.child.borrow_mut().try_wait().unwrap().is_none()
    }

    /// Returns once it has this open: a lock that it waits for, or `inotify` for a watch. It must not end first.
    #[track_caller]
    pub fn waits_on(&self, file: &str) {
        let id = self.child.borrow().id();
        eventually(&format!("it waited on {file}"), || {
            procfs::has_open(id, file) || !self.is_running()
        });
        assert!(
            self.is_running(),
            "{} did not wait:\n{}\n{}",
            self.shown,
            self.stdout(),
            self.stderr()
        );
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the id is that of our own child, which has not been waited for.
        unsafe { libc::kill(self.child.borrow().id() as i32, signal) };
    }

    #[track_caller]
    pub fn finish(self) -> Ran {
        let started = Instant::now();
        while self.is_running() {
            assert!(
                started.elapsed() < PATIENCE,
                "{} hangs:\n{}\n{}",
                self.shown,
                self.stdout(),
                self.stderr()
            );
            std::thread::sleep(
                (started.elapsed() / 8)
                    .clamp(Duration::from_micros(300), Duration::from_millis(20)),
            );
        }
        let code = self.child.borrow_mut().wait().unwrap().code().unwrap_or(-1);
        Ran {
            code,
            stdout: self.stdout(),
            stderr: self.stderr(),
            shown: self.shown.clone(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let child = self.child.get_mut();
        let _ = child.kill();
        let _ = child.wait();
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    shown: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(
            self.code == code,
            "{} exited {}, not {code}:\n{}\n{}",
            self.shown,
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, part: &str) -> Self {
        assert!(
            self.stdout.contains(part),
            "{} did not print {part:?}:\n{}\n{}",
            self.shown,
            self.stdout,
            self.stderr
        );
        self
    }

    /// On standard error.
    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(
            self.stderr.contains(part),
            "{} did not say {part:?}:\n{}\n{}",
            self.shown,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
