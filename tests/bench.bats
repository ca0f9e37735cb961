# bats file_tags=plain

load common

# A copy of the runner beside jobs of the test's own.
bench_with() {
	mkdir -p scripts/benchmarks
	cp "$FX_ROOT/scripts/bench" scripts
	echo "input rows.csv 'echo n; seq 5'" >scripts/benchmarks/inputs.sh
	printf '%s\n' "job copy 0 'copy a file'" 'fx "fxread $data/rows.csv | fxwrite"' "$@" \
		>scripts/benchmarks/jobs.sh
	FX_BENCH_DATA=data try 'scripts/bench --rounds 1'
}

@test "the benchmark gives a ratio against a peer that agrees, and says which peers are absent" {
	bench_with 'peer cat "cat $data/rows.csv"' 'peer no-such-peer false'
	status_is 0
	grep -E '^copy .* cat .*x +0x  met$' .stdout
	grep 'no-such-peer *not installed' .stdout
}

@test "the benchmark fails if a peer gives another answer" {
	bench_with 'peer tac "tac $data/rows.csv"'
	status_is 1
	grep 'tac *FAILED: another answer' .stdout
}

@test "the benchmark fails if fx takes more memory than it may" {
	bench_with 'memory 0'
	status_is 1
	grep 'MISSED: over 0 MiB' .stdout
}

@test "no two benchmark jobs share a name" {
	"$FX_ROOT/scripts/bench" --list >list
	grep -q begins list
	succeeds "awk 'seen[\$2]++' list" ''
}
