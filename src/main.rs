fn main() -> std::process::ExitCode {
    git_debate::main()
}
