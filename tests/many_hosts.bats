# The GNU parallel example, on two real servers. examples.bats runs it when all goes well.
load common
load sftp

EXAMPLE=$FX_ROOT/scripts/examples/many-hosts
PARTIAL='fxgroup -g sku "sales = count()" "amount = sum(amount)"'
MERGE="fxgroup -g sku 'sales = sum(sales)' 'amount = sum(amount)' | fxwrite -o totals.csv"

# Host `two` is reached through a relay, which can be taken away.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	start_sshd
	first=$FX_SSHD
	sed 's/^Host .*/Host one/' "$FX_SSH_CONFIG" >hosts
	start_sshd
	start_relay
	{ echo 'Host two' && grep -v '^Host ' "$FX_SSH_CONFIG"; } >>hosts
	cp -r "$EXAMPLE/in" .
	export PARALLEL_SSH="ssh -F $PWD/hosts" PARALLEL_HOME=$PWD PATH=$EXAMPLE:$PATH
}

teardown() {
	stop_relay 2>/dev/null || true
	stop_sshd
	FX_SSHD=$first stop_sshd
}

# GNU parallel ends a job whose connection has gone, so nothing after the kill is sure to run.
@test "the work of a host that is lost halfway through a file is done again on the other" {
	local lose="if [ \"\$HOME\" = $SERVER/home ]; then head -n 2; touch $PWD/lost; kill $RELAY; sleep 30; else cat; fi"
	try "spread 1/one,1/two in '$PARTIAL | $lose' | $MERGE"
	status_is 0
	[[ -e lost ]]
	diff <(fxread in/* | eval "$PARTIAL" | fxwrite) totals.csv
	diff -r "$EXAMPLE/in" in
}

@test "a bad file fails the run, and the last result stays" {
	rm in/lyon.csv in/porto.csv
	printf 'sku,time,qty,amount\nA-1,2024-03-01 09:00,2\n' >in/bad.csv
	echo old >totals.csv
	fails 1 "spread 1/one,1/two in '$PARTIAL' | $MERGE" bad.csv
	file_is totals.csv 'old\n'
}
