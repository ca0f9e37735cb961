# --encoding, in and out.

load common

@test "text is converted from an encoding and back to the same bytes" {
	printf 'name,city\nZoë,Málaga\n' >utf8.csv
	for encoding in windows-1252 latin1 utf-16 utf-16be utf-32 cp850 cp037; do
		iconv -f utf-8 -t $encoding utf8.csv >in.csv
		succeeds "fxread --encoding $encoding in.csv" 'name\tcity\nZoë\tMálaga\n'
		fxread utf8.csv | fxwrite --encoding $encoding | cmp - in.csv
	done
}

# bats test_tags=threads
@test "characters that straddle blocks are whole, in a compressed file too" {
	{ echo name && yes 'a日本語のテキスト' | head -n 100000; } >utf8.csv
	for encoding in shift_jis utf-16 iso-2022-jp; do
		fxread utf8.csv | fxwrite --encoding $encoding -o out.csv.gz
		gzip -dc out.csv.gz | iconv -f $encoding -t utf-8 | cmp - utf8.csv
		fxread --encoding $encoding out.csv.gz | cmp - utf8.csv
	done
}

@test "the BOM that UTF-16LE passes through is no part of a name" {
	printf '\xff\xfen\0\n\0001\0\n\0' >in.csv
	succeeds 'fxread --encoding utf-16le in.csv' 'n\n1\n'
}

@test "a shifted encoding is returned to its first state at the end" {
	succeeds "printf 'n\n日\n' | fxwrite -t fixed -w n:1 --eol none --encoding iso-2022-jp" '\x1b$BF|\x1b(B'
}

@test "EBCDIC's newline ends a line, and the same character in Latin-1 does not" {
	printf '\x95\x15\xf1\x15\xf2\x15' >host.csv
	succeeds 'fxread --encoding cp037 host.csv' 'n\n1\n2\n'
	succeeds "printf 'n\na\x85b\n' | fxread --encoding latin1" 'n\na\xc2\x85b\n'
}

@test "a byte that the encoding lacks is refused at its line" {
	{ echo n && seq 200000 && printf 'a\x81\n'; } >in.csv
	fails 1 'fxread --encoding cp1252 in.csv' 'in.csv:200002: byte 0x81 is not valid cp1252'
	fails 1 "printf 'n\r1\r\x81\r' | fxread --encoding cp1252" 'standard input:3: byte 0x81'
}

@test "a file that ends within a character is refused" {
	fails 1 "printf 'n\0\n\0x' | fxread --encoding utf-16le" ':2: it ends within a character'
}

@test "--encoding utf-8 still checks the text" {
	fails 1 "printf 'n\n\xe9\n' | fxread --encoding UTF-8" 'standard input:2:' 'UTF-8'
}

@test "a file that is marked as UTF-8 is not read as something else" {
	fails 1 "printf '\xef\xbb\xbfn\né\n' | fxread --encoding cp1252" 'marked as UTF-8, not cp1252'
}

@test "a character that the output cannot hold is named, and no file is made" {
	fails 1 "printf 'n\na\nŁódź\n' | fxwrite --encoding latin1 -o out.csv" \
		'out.csv:3: latin1 cannot hold "Ł" (U+0141)'
	[[ -z $(ls) ]]
}

@test "an unknown encoding is a usage error" {
	fails 2 "echo n | fxread --encoding klingon" 'unknown encoding "klingon"; iconv -l'
	fails 2 "echo n | fxwrite --encoding ''" 'unknown encoding ""'
}
