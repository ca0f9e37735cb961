# FAULT_RUNS is the number of faults of each kind in each job. 200 makes a thousand kills.
# bats file_tags=plain

load common

inject() {
	FAULT_SEED=${FAULT_SEED:-1} "$FX_ROOT/tests/inject-faults" "$1" "${FAULT_RUNS:-8}"
}

@test "SIGKILL to any stage of the five jobs commits nothing partial, and a second run is right" {
	inject kill
}

@test "a failing system call in any stage commits nothing partial, and a second run is right" {
	inject error
}

@test "too little disk, memory or descriptors commits nothing partial, and a second run is right" {
	inject limit
}
