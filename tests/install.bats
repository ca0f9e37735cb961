# bats file_tags=plain

load common

make_fx() {
	make -s -C "$FX_ROOT" BUILD="$(realpath --relative-base="$FX_ROOT" "$FX_BUILD")" "$@"
}

setup_file() {
	export prefix="$BATS_FILE_TMPDIR/stage dir/opt/fx" packages=$BATS_FILE_TMPDIR/packages
	(umask 077 && make_fx install DESTDIR="$BATS_FILE_TMPDIR/stage dir" PREFIX=/opt/fx)
	DPKG_DEB_COMPRESSOR_TYPE=none "$FX_ROOT/scripts/package" "$packages"
}

@test "make install gives each command its page and its completions, readable by all" {
	local name
	for name in $(basename -s .c "$FX_ROOT"/cmd/*.c); do
		"$prefix/bin/$name" --version
		ls "$prefix"/share/{man/man1/"$name".1,bash-completion/completions/"$name"} \
			"$prefix"/share/{zsh/site-functions/_"$name",fish/vendor_completions.d/"$name".fish}
	done
	ls "$prefix"/{include/fx-export.mk,share/man/{man7/fx.7,man5/fx-stream.5}}
	[[ ! $(find "$prefix" ! -perm -o+r -o -type d ! -perm -o+x) ]]
}

@test "make uninstall removes all that make install put there, and nothing else" {
	cp -r "$prefix" copy
	touch copy/bin/other
	make_fx uninstall PREFIX="$PWD/copy"
	succeeds 'find copy ! -type d' 'copy/bin/other\n'
}

@test "bash completes an option" {
	succeeds 'source "$prefix/share/bash-completion/completions/fxmax"
		_fxmax fxmax --mi fxmax; echo "${COMPREPLY[@]}"' '--min\n'
}

@test "fish completes an option, and reads every command's file" {
	HOME=$PWD succeeds 'fish --no-config -c "for file in \$prefix/share/fish/*/*; source \$file; end
		complete -C \"fxmax --mi\"" | cut -f1' '--min\n'
}

@test "zsh completes an option of every command" {
	cat >session <<-'END'
		zmodload zsh/zpty
		zpty shell zsh -f
		zpty -w shell 'fpath=($prefix/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D'
		for program in $prefix/bin/*; zpty -w shell "${program:t} --vers"$'\t'
		zpty -w shell exit
		zpty -r shell
	END
	TERM=dumb timeout 30 zsh -f session >screen
	(($(grep -c '(fx) [0-9]' screen) == $(find "$prefix/bin" -type f | wc -l)))
}

@test "the Debian package depends on the libraries that are opened at run time too" {
	local name
	dpkg-deb -f "$packages"/*.deb Depends >depends
	for name in libc6 libpcre2-8-0 libisal2 libarchive13 libssh2-1 libsqlite3-0 libpq5 libodbc2; do
		grep -F "$name" depends
	done
}

@test "the examples in the Debian package run with its commands alone" {
	local name examples=unpacked/usr/share/fx/examples
	dpkg-deb -x "$packages"/*.deb unpacked
	for name in latest-per-country $(grep -l servers/ $examples/*/run | cut -d/ -f6); do
		PATH=$PWD/unpacked/usr/bin:/usr/bin:/bin "$examples/$name/run" >printed 3>&-
		diff -a -u "$examples/$name/expected" printed
	done
}

@test "the tarball holds the source and nothing built, and builds by itself" {
	tar -xzf "$packages"/*.tar.gz
	cd fx-*
	succeeds 'LC_ALL=C ls' 'Makefile\nREADME.md\ncmd\nlib\nman\nscripts\ntests\n'
	make -s CFLAGS=-O0 install PREFIX="$PWD/installed"
	succeeds 'printf "a;b\n1;2\n" | installed/bin/fxread' 'a\tb\n1\t2\n'
}

@test "the demo shows each stage, and that a broken file changes nothing" {
	"$FX_ROOT/scripts/demo" >shown
	grep -q '^\$ \.\.\. | fxmax' shown
	grep -q '007,2,14.00,INDIA_20191106_1401.txt' shown
	grep -q 'PERU_20191107_0700.txt:3: ' shown
	grep -q '6 latest.csv' shown
}
