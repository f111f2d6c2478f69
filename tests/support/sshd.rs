//! OpenSSH's server on loopback, with keys of its own.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use super::{Machine, Running, World, eventually, http, text};

pub struct Sshd {
    server: Running,
    client_config: PathBuf,
}

impl Sshd {
    /// With `only_git`, it allows no other command, as a forge does.
    pub fn start(world: &World, only_git: bool) -> Self {
        let (host, port) = (world.machine("sshd"), http::free_port());
        for key in ["host", "user"] {
            host.tool("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key])
                .exits(0);
        }
        let (home, tool_dir) = (text(&host.home), text(host.program.parent().unwrap()));
        let shell = if only_git { "git shell" } else { "sh" };
        let forced = world.script(
            "sshd/forced",
            &format!(
                "export PATH={tool_dir}:{}; exec {shell} -c \"$SSH_ORIGINAL_COMMAND\"",
                text(&world.path("bin"))
            ),
        );
        let settings = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\nPidFile none\nStrictModes no\nUsePAM no\n\
             PasswordAuthentication no\nPermitUserRC no\nAcceptEnv GIT_PROTOCOL\nSetEnv HOME={home}\nMaxStartups 100\nForceCommand {}\n",
            text(&forced)
        );
        let config = world.write("sshd/config", settings);
        let program = which::which_in("sshd", Some("/usr/sbin:/usr/local/sbin:/usr/bin"), "/")
            .expect("tests/real/run installs sshd");
        let server = Running::start(
            &mut host.command(program, &["-D", "-e", "-f", text(&config)]),
            b"",
        );
        eventually("sshd listened", || {
            assert!(server.is_running(), "{}", server.stderr());
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        world.write(
            "sshd/known",
            format!(
                "[127.0.0.1]:{port} {}",
                fs::read_to_string(host.home.join("host.pub")).unwrap()
            ),
        );
        let alias = format!(
            "Host box\nHostName 127.0.0.1\nPort {port}\nIdentityFile {home}/user\nIdentitiesOnly yes\nUserKnownHostsFile {home}/known\n"
        );
        Self {
            server,
            client_config: world.write("sshd/client", alias),
        }
    }

    /// A machine that reaches `repository` through the host alias `box`.
    pub fn client(&self, world: &World, name: &str, repository: &Path) -> Machine {
        let machine = world.machine(name).with(
            "GIT_SSH_COMMAND",
            &format!("ssh -F {}", text(&self.client_config)),
        );
        machine.ok(&["remote", &format!("box:{}", text(repository))]);
        machine
    }

    pub fn logins(&self) -> usize {
        self.server.stderr().matches("Accepted publickey").count()
    }
}
