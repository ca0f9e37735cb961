# The zip, tar and gzip files that fxship makes, as other programs read them.

load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export LC_ALL=C.UTF-8
	mkdir in
	seq 100000 >in/large.csv
	head -c 300000 /dev/urandom >in/random.bin
	echo 1 >'in/é "q".csv'
	: >in/empty
	chmod 600 in/empty
	touch -d @1300000001 in/*
}

same_files() {
	diff -r in "$1"
	diff <(cd in && stat -c '%n %a %Y' -- *) <(cd "$1" && stat -c '%n %a %Y' -- *)
}

# bats test_tags=threads
@test "unzip restores the bytes, names, modes and times of a zip" {
	LC_ALL=C fxship --zip a.zip in/* >/dev/null
	TZ=Asia/Tokyo unzip -q a.zip -d out
	same_files out
}

# bats test_tags=threads
@test "tar restores them from a tar, which is compressed as its name says" {
	head -c 400000 /dev/zero >in/large.csv
	touch -d @1700000001 in/large.csv
	for kind in tar:cat tar.gz:'gzip -dc' tgz:'gzip -dc' tar.zst:'zstd -dc' tar.xz:'xz -dc' tar.bz2:'bzip2 -dc'; do
		LC_ALL=C fxship --tar "a.${kind%:*}" in/* >/dev/null
		${kind#*:} <"a.${kind%:*}" >plain
		rm -rf out && mkdir out && tar -xpf - -C out <plain
		same_files out
	done
}

@test "a tar in zstd has a checksum" {
	fxship --tar a.tar.zst in/random.bin >/dev/null
	zstd -lv a.tar.zst | grep XXH64
}

@test "a time that a zip cannot hold does not spoil it" {
	touch -d 1970-01-01 in/empty
	touch -d 2200-01-01 in/large.csv
	fxship --zip a.zip in/* >/dev/null
	unzip -tq a.zip
}

# bats test_tags=threads
@test "gzip restores a file that is empty or will not shrink" {
	fxship --gzip --to out/ in/* >/dev/null
	gzip -d out/*
	diff -r in out
}
