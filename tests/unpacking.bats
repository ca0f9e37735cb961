# Files as fxread opens them: compressed, in archives, damaged, or changing.

load common

rows='n\tv\n1\ta\n2\tb\n'

small() {
	printf 'n,v\n1,a\n2,b\n'
}

large() {
	echo n && seq 400000
}

# flip FILE OFFSET [BITS]: changes those bits. A negative offset counts from the end.
flip() {
	local at=$(($2 < 0 ? $(stat -c %s "$1") + $2 : $2)) byte
	byte=$(od -An -tu1 -j "$at" -N1 "$1")
	printf '%b' "\\x$(printf %x $((byte ^ ${3-4})))" | dd of="$1" bs=1 seek="$at" conv=notrunc status=none
}

@test "compression is known by its bytes, in a file of any name or a pipe" {
	for tool in gzip zstd xz bzip2; do
		small | $tool >data.csv
		succeeds 'fxread data.csv' "$rows"
		succeeds 'cat data.csv | fxread' "$rows"
	done
}

@test "the format is told by the name beneath the compression" {
	echo '{"a":"1"}' | gzip >in.jsonl.gz
	succeeds 'fxread in.jsonl.gz' 'a\n1\n'
}

# bats test_tags=threads
@test "a large compressed file is read whole" {
	large >large.csv
	for tool in gzip zstd 'xz -0' 'zip -q'; do
		$tool <large.csv | cat >packed
		fxread packed | cmp - large.csv
	done
}

@test "every member of a gzip file is read, and every stream of the others" {
	for tool in gzip zstd xz bzip2; do
		{ printf 'n\n1\n' | $tool && $tool </dev/null && echo 2 | $tool; } >joined
		succeeds 'fxread joined' 'n\n1\n2\n'
	done
}

@test "gzip that arrives a byte at a time is read, with every optional field of its header" {
	{ printf '\x1f\x8b\x08\x1c\0\0\0\0\0\3\2\0xyname\0comment\0' && small | gzip | tail -c +11; } >in.gz
	succeeds 'cat in.gz in.gz | dd bs=1 status=none | fxread -f lines | wc -l' '7\n'
}

@test "zeros may follow gzip data, and nothing else may follow any" {
	{ small | gzip && head -c 700 /dev/zero; } >padded.gz
	succeeds 'fxread padded.gz' "$rows"
	for tool in gzip zstd xz bzip2; do
		{ small | $tool && echo '3,c and some more text'; } >trailed
		fails 1 'fxread trailed' 'trailed: the '
	done
}

# bats test_tags=threads
@test "compressed data that is cut or has a wrong bit is refused" {
	for tool in gzip zstd 'xz -0' 'bzip2 -1'; do
		large | head -n 150000 | $tool >whole
		for keep in 300 -1 -5; do
			head -c "$keep" whole >short
			fails 1 'fxread short' 'short: the ' 'cut short'
		done
		for at in -3 -6; do
			cp whole bad && flip bad $at
			fails 1 'fxread bad' 'bad: the ' 'damaged'
		done
	done
}

@test "the checksum is checked even where --until stops early" {
	large | gzip >in.gz
	flip in.gz -6
	fails 1 'fxread --until 3 in.gz' 'in.gz: the gzip data is damaged: its checksum is wrong'
}

@test "the members of an archive are read in turn, without what desktops add" {
	mkdir -p d/__MACOSX d/empty
	printf 'n,v\n1,a\n' >d/é.csv
	printf 'v,n\nb,2\n' | gzip >d/two.csv.gz
	echo junk | tee d/.DS_Store d/__MACOSX/._é.csv >d/Thumbs.db
	members=(d/é.csv d/empty d/.DS_Store d/__MACOSX d/Thumbs.db d/two.csv.gz)
	LC_ALL=C.UTF-8 zip -qr a.zip "${members[@]}"
	for name in a.tar a.tar.gz a.tar.zst a.tar.xz a.tar.bz2; do
		tar -caf $name "${members[@]}"
	done
	for name in a.*; do
		succeeds "LC_ALL=C fxread --with path $name" \
			"n\tv\t_path\n1\ta\t$name/d/é.csv\n2\tb\t$name/d/two.csv.gz\n"
		succeeds "cat $name | fxread" "$rows"
	done
}

@test "--member chooses by name or path, in any case, and within inner archives" {
	mkdir d
	small >d/Data.csv
	echo 'read me' >notes.txt
	zip -q inner.zip notes.txt d/Data.csv
	tar -czf outer.tgz inner.zip notes.txt
	for glob in '*.CSV' data.csv 'd/*'; do
		succeeds "fxread --member '$glob' inner.zip" "$rows"
		succeeds "fxread --member '$glob' outer.tgz" "$rows"
	done
	fails 1 "fxread --member '*.xml' inner.zip" \
		'inner.zip: no member matches --member "*.xml"; it holds notes.txt, d/Data.csv'
}

@test "an error names the member and its line" {
	printf 'n,v\n1,a\n2\n' >bad.csv
	zip -q a.zip bad.csv
	fails 1 'fxread a.zip' 'a.zip/bad.csv:3:'
}

@test "a zip with a wrong checksum, or cut in its list of members, is refused" {
	small >a.csv
	zip -q0X whole.zip a.csv
	cp whole.zip bad.zip && flip bad.zip 41
	fails 1 'fxread bad.zip' 'bad.zip/a.csv: the zip archive is damaged' CRC
	for keep in 50 -30 -4; do
		head -c $keep whole.zip >cut.zip
		fails 1 'fxread cut.zip' 'cut.zip: the zip archive is damaged or cut short'
	done
}

@test "a zip whose list of members is damaged does not lose one quietly" {
	small | tee a.csv >b.csv
	zip -q0X whole.zip a.csv b.csv
	cp whole.zip moved.zip && flip moved.zip -31 47 # the second's place becomes the first's
	fails 1 'fxread moved.zip' 'a member is missing'
	cp whole.zip retyped.zip && flip retyped.zip -32 64 # its mode becomes a socket's
	fails 1 'fxread retyped.zip' 'a member that is no file holds data'
}

@test "a tar cut anywhere, even between members, is refused" {
	small | tee a.csv >b.csv
	tar -cf whole.tar a.csv b.csv
	for keep in 515 1024 1100 2048; do
		head -c $keep whole.tar >cut.tar
		fails 1 'fxread cut.tar' 'the tar archive is damaged or cut short'
	done
	cp whole.tar bad.tar && flip bad.tar 1030
	fails 1 'fxread bad.tar' 'the tar archive is damaged'
}

@test "the checksum after a tar's end is checked, and tars that were joined are all read" {
	small >a.csv
	tar -czf a.tgz a.csv
	succeeds 'cat a.tgz a.tgz | fxread' "${rows}1\ta\n2\tb\n"
	flip a.tgz -6
	fails 1 'fxread a.tgz' 'its checksum is wrong'
}

@test "an encrypted member, a hard link and an archive without files are refused" {
	small >a.csv
	ln a.csv b.csv
	mkdir none
	zip -qP secret locked.zip a.csv
	tar -cf linked.tar a.csv b.csv
	tar -cf none.tar none
	fails 1 'fxread locked.zip' 'locked.zip/a.csv: it is encrypted'
	fails 1 'fxread linked.tar' 'linked.tar/b.csv: it is only a link'
	fails 1 'fxread none.tar' 'none.tar: the archive holds no files'
}

@test "text that looks like mtree, uuencode or a magic number is text" {
	printf '#mtree\nbegin 644 x\n#86)C\n`\nend\n' >odd.csv
	zstd -q odd.csv
	succeeds 'fxread odd.csv.zst' '#mtree\nbegin 644 x\n#86)C\n`\nend\n'
	succeeds "printf 'BZh9,PK\n1,2\n' | fxread" 'BZh9\tPK\n1\t2\n'
}

@test "a workbook is told from a zip whatever its name, also in a pipe or an archive" {
	small | fxread | fxwrite -t xlsx -o book.zip
	cp book.zip book.xlsx
	zip -q outer.zip book.xlsx
	for command in 'fxread book.zip' 'cat book.zip | fxread' 'gzip <book.zip | fxread' 'fxread outer.zip'; do
		succeeds "$command" "$rows"
	done
}

@test "a well-known kind of file that fx cannot read is named, with what to do" {
	fails 1 "printf '7z\xbc\xaf\x27\x1c\0' | fxread" 'it is a 7-Zip archive; unpack it first'
	fails 1 "printf '%%PDF-1.7\n' | gzip | fxread" 'it is a PDF' pdftotext
	fails 1 "printf '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1' | fxread" 'save it as .xlsx'
	mkdir META-INF
	small | tee a.csv >META-INF/manifest.xml
	zip -qr book.ods a.csv META-INF
	fails 1 'fxread book.ods' 'book.ods: it is an OpenDocument file'
	succeeds 'fxread --member a.csv book.ods' "$rows"
}

# bats test_tags=plain
@test "an archive bomb is refused by a limit that can be lifted" {
	yes "$(printf %0999d 0)" | head -c 30000000 | zstd >part
	cat part part part part part part part part part part >bomb.zst
	fails 1 'ulimit -v 1000000; fxread bomb.zst >/dev/null' \
		'bomb.zst: it unpacks to more than the limit of 500 times its size (FX_MAX_EXPANSION'
	succeeds 'FX_MAX_EXPANSION=0 fxread bomb.zst | wc -l' '300000\n'
}

@test "packing within packing has a limit" {
	small | gzip | gzip | gzip | gzip | gzip | gzip | gzip >deep.gz
	succeeds 'fxread deep.gz' "$rows"
	fails 1 'gzip <deep.gz | fxread' 'deeper than the limit of 8 layers'
}

@test "a file that is empty, missing or a folder is refused" {
	: >empty.csv
	gzip -k empty.csv
	zstd -q empty.csv
	for name in empty.*; do
		fails 1 "fxread $name" "$name: the file is empty"
	done
	fails 1 'fxread missing.csv' 'missing.csv: No such file or directory'
	fails 1 'fxread .' '.: it is a folder' 'fxread --paths'
}

@test "a file that grows, shrinks or is rewritten while it is read is refused" {
	for change in 'echo 1 >>in.csv' 'truncate -s 6000000 in.csv' 'echo m 1<>in.csv'; do
		{ echo n && seq 2000000; } >in.csv
		touch -d yesterday in.csv
		fails 1 "set -o pipefail; fxread in.csv | { read -r; $change; cat >/dev/null; }" \
			'in.csv: the file changed while it was being read'
	done
}

@test "standard input is read from where it stands" {
	{ echo 'first line' && small; } >in.csv
	succeeds '{ read -r; fxread; } <in.csv' "$rows"
}

@test "a live pipe's first records are not held back to look for magic bytes" {
	mkfifo go
	succeeds "{ printf 'n,v\n1,a\n'; cat go; } | fxread -d , | { head -n 2; : >go; }" 'n\tv\n1\ta\n'
}
