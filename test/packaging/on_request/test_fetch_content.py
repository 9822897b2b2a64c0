from pathlib import Path

REPO = Path(__file__).parents[3]


def test_example_with_fetch_content(run, configure, check_example, libtorch, tmp_path):
    # A repository of its own has a branch `main`, and what is not yet committed here.
    origin = tmp_path / "origin.git"
    run("git", "init", "--bare", origin)
    git = ["git", "-C", REPO, f"--git-dir={origin}", f"--work-tree={REPO}"]
    run(*git, "symbolic-ref", "HEAD", "refs/heads/main")
    run(*git, "add", "CMakeLists.txt", "cmake", "torch")
    run(
        *git, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "All"
    )

    configure(REPO / "examples/classify", [libtorch], f"-DLIBTORCH_COMPAT_GIT={origin.as_uri()}")
    check_example()
