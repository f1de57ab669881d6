import click


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags, backends and operators.

    \b
    bash, zsh:  eval "$(optest completion bash)"
    fish:       optest completion fish | source
    """
    from click.shell_completion import shell_complete

    root = ctx.find_root().command
    ctx.exit(shell_complete(root, {}, "optest", "_OPTEST_COMPLETE", f"{shell}_source"))
