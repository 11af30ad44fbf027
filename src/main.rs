fn main() -> std::process::ExitCode {
    osdc_cli::main()
}
