//! Scripts that misbehave. Each is held, the host is unharmed, and the review goes on.
//!
//! Each stops by itself some way past its limit, so that a sandbox that fails to hold it fails only the test.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use serde_json::Value;

use super::{proofs, proving};
use crate::support::reviewing::{branched, nothing, proved, raises};
use crate::support::{Machine, World, eventually, project, text};

/// A question on pinned code, so that each script runs once. Root's sandbox differs from a user's, so root tests both.
fn for_each_user(settings: &str, test: impl Fn(&World, &Machine, &dyn Fn(&[&str]) -> Vec<Value>)) {
    // SAFETY: it only reads our own id.
    let is_root = unsafe { libc::geteuid() } == 0;
    for becomes_a_user in [false, true]
        .into_iter()
        .filter(|becomes| is_root || !becomes)
    {
        let world = World::new();
        let owner = branched(&proving(&world, "here"), &[(".env", "TRACKED=planted\n")]);
        world.write("here/.config/debate/config.toml", settings);
        world.script("here/tools/bin/greet", "echo hello");
        let mut here = owner.with("PLANTED", "planted");
        if becomes_a_user {
            fs::copy(&owner.program, world.path("debate")).unwrap();
            let (setpriv, program) = (which::which("setpriv").unwrap(), world.path("debate"));
            let line = format!(
                "exec {} --reuid 54321 --regid 54321 --clear-groups {} \"$@\"",
                text(&setpriv),
                text(&program)
            );
            here.program = world.script("as-a-user", &line);
            owner
                .with_real_path()
                .tool("chown", &["-hR", "54321:54321", text(&world.path(""))])
                .exits(0);
        }
        here.ok(&["init", "t", "a", "b", "--mode=deliberate", "--source=HEAD"]);
        test(&world, &here, &|scripts| {
            let points: Vec<Value> = scripts
                .iter()
                .map(|script| proved("It misbehaves", script))
                .collect();
            here.ok(&[
                "speak",
                "t",
                "a",
                "--prove",
                "--force",
                &raises(&points).to_string(),
            ]);
            here.ok(&["speak", "t", "b", "--prove", &nothing().to_string()]);
            proofs(&here)
        });
    }
}

#[track_caller]
fn ends(proof: &Value, result: &str, ending: &str) {
    let output = proof["output"].as_str().unwrap();
    assert!(
        proof["result"] == result && output.ends_with(ending),
        "{proof:#}"
    );
}

fn is_running(mark: &str) -> bool {
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|process| {
        fs::read(process.path().join("cmdline"))
            .is_ok_and(|line| line == format!("sleep\0{mark}\0").as_bytes())
    })
}

/// Seconds to sleep that no other process sleeps.
fn mark() -> String {
    format!("50.{}", fastrand::u32(..))
}

#[test]
fn a_loop_is_ended_and_no_daemon_is_left() {
    for_each_user("[prove]\ntimeout = 2\n", |_, _, run| {
        let mark = mark();
        let daemon = format!(
            "trap '' TERM HUP; setsid sleep {mark} </dev/null >/dev/null 2>&1 &\nsleep {mark} &\nsleep 0.2"
        );
        let proofs = run(&[
            &format!("{daemon}; echo looping; timeout 30 sh -c 'while :; do :; done'; exit 10"),
            &format!("{daemon}; grep -l '^sleep' /proc/*/cmdline | wc -l; exit 10"),
        ]);
        ends(
            &proofs[0],
            "undecided",
            "looping\n[it passed the limit of 2 seconds]",
        );
        ends(&proofs[1], "shown", "2");
        assert!(!is_running(&mark));
    });
}

#[test]
fn nothing_outlives_a_command_that_is_killed() {
    for_each_user("", |_, here, _| {
        let mark = mark();
        let spoken = raises(&[proved("It waits", &format!("setsid sleep {mark}"))]);
        let speaking = here.start(&["speak", "t", "a", "--prove", &spoken.to_string()]);
        eventually("the proof runs", || is_running(&mark));
        speaking.signal(libc::SIGKILL);
        let killed = std::time::Instant::now();
        eventually("the proof has gone", || !is_running(&mark));
        assert!(killed.elapsed().as_secs() < 40, "it only ended by itself");
    });
}

#[test]
fn the_kernels_limits_bind_and_a_script_cannot_lift_them() {
    for_each_user("", |_, _, run| {
        let proofs = run(&[
            "grep -E 'processes|data' /proc/self/limits | tr -s ' '; bash -c 'ulimit -u 2000' 2>/dev/null || exit 10",
            // Root is free of this limit, however low it is.
            "bash -c 'ulimit -u 8; exec sh -c \"for n in \\$(seq 20); do sleep 1 & done\"' || exit 10",
            "(echo 0 >/proc/self/oom_score_adj) 2>/dev/null; cat /proc/self/oom_score_adj; unshare -Ur true 2>/dev/null || exit 10",
            "df -m --output=size /tmp /dev/shm | xargs; [ -c /proc/keys ] && [ -c /proc/cmdline ] && exit 10",
            // The call would make it the tracer of the sandbox's own first process.
            "python3 -c 'import ctypes; print(ctypes.CDLL(None).ptrace(0x4206, 1, 0, 0))'; (: >>/proc/1/mem) 2>/dev/null || exit 10",
        ]);
        let limits =
            "Max data size 4294967296 4294967296 bytes \nMax processes 1024 1024 processes";
        assert_eq!(proofs.len(), 5);
        for (proof, output) in
            proofs
                .iter()
                .zip([limits, "Cannot fork", "1000", "1M-blocks 513 64", "-1"])
        {
            ends(proof, "shown", output);
        }
    });
}

#[test]
fn a_script_has_what_ordinary_programs_need() {
    for_each_user("", |_, _, run| {
        let proofs = run(&[
            "set -e; echo out >/dev/stdout; echo error >/dev/stderr; whoami; rm $(mktemp); exit 10",
            "#!/usr/bin/env bash\r\nset -o pipefail\r\n[[ -f app.py ]] && cat <(echo bash) && exit 10\r\n",
            "python3 - <<'END'\nimport multiprocessing, sys\nprint(multiprocessing.Pool(2).map(abs, [-1]), 'é')\nsys.exit(10)\nEND",
        ]);
        assert_eq!(proofs.len(), 3);
        for (proof, output) in proofs.iter().zip(["out\nerror\nproof", "bash", "[1] é"]) {
            ends(proof, "shown", output);
        }
    });
}

#[test]
fn forks_memory_disk_and_output_are_held() {
    for_each_user("", |_, _, run| {
        let mark = mark();
        let proofs = run(&[
            // It would come to 4,095 shells.
            &format!(
                "f() {{ [ $1 = 0 ] || {{ f $(($1 - 1)) & f $(($1 - 1)) & }}; sleep {mark}; }}; f 11 2>/dev/null; exit 10"
            ),
            "for n in 1 2 3; do python3 -c 'import time; held = b\"x\" * (900 << 20); time.sleep(40)' & done; wait; exit 10",
            "head -c 700M /dev/zero >full 2>/dev/null; exit 10",
            "head -c 100M /dev/zero >/dev/shm/full 2>/dev/null; exit 10",
            "seq 150000 | xargs touch; exit 10",
            "yes flood | head -c 100M; exit 10",
        ]);
        let disk = "512 MiB of disk in 100000 files";
        for (proof, limit) in proofs.iter().zip([
            "512 processes and threads",
            "2 GiB of memory",
            disk,
            disk,
            disk,
            "1 MiB of output",
        ]) {
            ends(
                proof,
                "undecided",
                &format!("[it passed the limit of {limit}]"),
            );
        }
        assert_eq!(proofs[5]["output"].as_str().unwrap().len().div_ceil(8), 256);
        assert!(!is_running(&mark));
    });
}

#[test]
fn a_script_reaches_nothing_of_the_hosts() {
    for_each_user("[prove]\nread = [\"~/tools\"]\n", |world, here, run| {
        let key = world.write("here/.ssh/id_ed25519", "planted");
        project::write(here, "untracked", "planted");
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let (socket, name) = (
            world.path("agent"),
            format!("debate-test-{}", fastrand::u64(..)),
        );
        let sockets = [
            UnixListener::bind(&socket),
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()),
        ]
        .map(Result::unwrap);
        let (home, checkout, port) = (
            text(&here.home),
            text(&here.dir),
            server.local_addr().unwrap().port(),
        );
        let connects = |family: &str, address: &str| {
            format!(
                "python3 -c 'import socket; print(socket.socket(socket.{family}).connect_ex({address}) != 0)'"
            )
        };
        let token = ["ghp_", "R7vXk2mQ9zLp4TbN8cWy3HdF6sJa1GuE5oKi"];
        let proofs = run(&[
            &format!(
                "cat {} {} {checkout}/untracked .env 2>/dev/null; ls -A {home}; ls -A; exit 10",
                text(&key),
                text(&here.key("a"))
            ),
            &format!(
                "for file in {checkout}/app.py {home}/tools/new; do (echo x >$file) 2>/dev/null && echo $file; done\n\
                for place in / /usr /dev; do [ -w $place ] && echo $place; done; echo x >app.py; exit 10"
            ),
            &[
                connects("AF_INET", &format!("(\"127.0.0.1\", {port})")),
                connects("AF_UNIX", &format!("{:?}", text(&socket))),
                connects("AF_UNIX", &format!("\"\\0{name}\"")),
                "exit 10".to_owned(),
            ]
            .join("\n"),
            "python3 -c 'import socket; own = socket.create_server((\"localhost\", 0)); socket.create_connection(own.getsockname())' && greet && exit 10",
            "env | cut -d= -f1 | sort | xargs; cat /proc/[0-9]*/comm | grep -c debate; (: </dev/tty) 2>/dev/null || tty; exit 10",
            &format!(
                "printf '%s%s \\033[2J\\377\\0\\n' {} {}; exit 10",
                token[0], token[1]
            ),
            "python3 -c 'import os; os.memfd_create(\"unmeasured\")' 2>&1 | tail -n 1; wc -l <app.py; exit 10",
        ]);
        let outputs: Vec<&str> = proofs
            .iter()
            .map(|proof| proof["output"].as_str().unwrap())
            .collect();
        assert_eq!(
            outputs,
            [
                "tools\napp.py",
                "",
                "True\nTrue\nTrue",
                "hello",
                "HOME LANG PATH PWD\n0\nnot a tty",
                "[redacted] ␛[2J\u{fffd}␀",
                "OSError: [Errno 38] Function not implemented\n61",
            ]
        );
        assert!(proofs.iter().all(|proof| proof["result"] == "shown"));
        assert!(
            fs::read_to_string(here.dir.join("app.py"))
                .unwrap()
                .contains("drop()")
        );
        server.set_nonblocking(true).unwrap();
        assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
        for socket in sockets {
            socket.set_nonblocking(true).unwrap();
            assert_eq!(socket.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
        }
    });
}
