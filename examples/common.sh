# Shared by the examples: builds the tool, and makes two "machines" that have only a bare remote in common.
# shellcheck shell=sh

root=$(cd "$(dirname "$0")/.." && pwd)
if [ -z "${DEBATE:-}" ]; then
	# Naming a test gives the crates the features that `cargo test` needs, so that it can use this very build.
	cargo build --locked --bin debate --test layers --manifest-path "$root/Cargo.toml"
	DEBATE=${CARGO_TARGET_DIR:-$root/target}/debug/debate
fi
work=$(mktemp -d "${TMPDIR:-/tmp}/debate-example.XXXXXX")
git init --quiet --bare --object-format=sha1 "$work/remote.git"

# Makes an empty repository, with an author of its own, and changes into it.
enter_new_project() {
	git init --quiet --initial-branch=main "$work/project"
	cd "$work/project" || exit
	git config user.name Example
	git config user.email example@debate.invalid
	git config commit.gpgsign false
}

# on MACHINE ARGS...: runs `debate` with that machine's own store and keys.
on() {
	machine=$work/$1
	shift
	AGENT_DEBATE_DIR=$machine/store XDG_CONFIG_HOME=$machine/config XDG_CACHE_HOME=$machine/cache DEBATE_PAGER='' "$DEBATE" "$@"
}

# step MACHINE ARGS...: the same, after showing the start of the command.
step() {
	printf '%-8s $ debate %s\n' "$1" "$2${3:+ $3}"
	on "$@" >/dev/null
}

# expect CODE MACHINE ARGS...: fails unless the command exits with CODE.
expect() {
	wanted=$1 code=0
	shift
	[ "$wanted" != 2 ] || echo "The next command breaks a rule on purpose, and is refused:"
	step "$@" 2>&1 || code=$?
	[ "$code" = "$wanted" ] || { echo "expected exit $wanted, and got $code" >&2 && exit 1; }
}

show() {
	printf '\n%-8s $ debate %s\n\n' "$1" "$(shift && echo "$*")"
	on "$@"
}

farewell() {
	cat <<-END

		All of it is in $work. To look around as the laptop:
		  export AGENT_DEBATE_DIR=$work/laptop/store XDG_CONFIG_HOME=$work/laptop/config
		  $DEBATE review $1
		  git -C $work/remote.git log --oneline debate/$1
	END
}

on laptop remote "$work/remote.git"
on server remote "$work/remote.git"
echo "The turns below are scripted: no model is called. The signatures, pushes and checks are real."
echo
