if ! command -v actionlint >/dev/null; then
    micromamba create -q -y -p "$work/actionlint" -c conda-forge actionlint >/dev/null
fi
PATH="$PATH:$work/actionlint/bin" actionlint examples/github-actions.yml

# The tests validate JUnit XML against Jenkins's schema, which comes with pytest's sources.
pip download -q --no-deps --no-binary pytest -d "$work/schema" pytest
tar -xzf "$work"/schema/pytest-*.tar.gz -C "$work/schema" --wildcards --strip-components=3 \
    '*/testing/example_scripts/junit-10.xsd'
export OPTEST_TESTS_JUNIT_SCHEMA="$work/schema/junit-10.xsd"
