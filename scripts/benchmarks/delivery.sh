# Delivering files: to a server behind a 20 ms round trip, and to a local folder.

input fifty 'mkdir $out && sample main 2000 | split -l 41 -a 2 - $out/ && echo last >$out/zz'

# The alias `far` is the server by way of the relay.
start_far_server() {
	local port tools=${FX_BUILD:-$root/build}/tests/tools
	[[ -x $tools/relay ]] || make -s -C "$root" BUILD="${tools%/*/*}" "$tools/relay"
	eval "$("$root/scripts/servers/sshd" start)"
	read -r port < <(exec "$tools/relay" --round-trip 20 "$FX_SSHD_PORT")
	export relay=$!
	sed "s/^Host .*/Host far/; s/^Port .*/Port $port/" "$FX_SSH_CONFIG" >"$FX_SSHD/far"
	sed -i "s/:$FX_SSHD_PORT /:$port /" "$FX_SSHD/known_hosts"
	export FX_SSH_CONFIG=$FX_SSHD/far
}

# sftp_peers COMMAND: as it comes, and with its quickest cipher and a wider window.
sftp_peers() {
	local sftp="echo \"$1\" | sftp -q -F \$FX_SSH_CONFIG -b -"
	peer 'sftp (tuned)' "$sftp -c aes128-gcm@openssh.com -R 256 far"
	peer sftp "$sftp far"
	around start_far_server 'kill $relay; $root/scripts/servers/sshd stop'
	memory 64
}

sums='for file in *; do cksum "$file"; done'

for files in small:10:'fifty/*' large:1:main.csv; do
	IFS=: read -r size factor pattern <<<"$files"
	what=$([[ $size == small ]] && echo '50 files of 4 kB' || echo 'one file of 200 MB')

	job "upload-$size" "$factor" "upload $what, at a 20 ms round trip"
	fx "fxship --to sftp://far/incoming/ $data/$pattern"
	sftp_peers "put $data/$pattern /incoming/"
	before 'rm -f $FX_SSHD_ROOT/incoming/*'
	answer "cd \$FX_SSHD_ROOT/incoming && $sums"

	job "download-$size" "$factor" "download $what, at a 20 ms round trip"
	fx "fxship --to ./ \$(ls \$FX_SSHD_ROOT/home | sed 's|^|sftp://far/~/|')"
	sftp_peers 'get *'
	before "cp -u $data/$pattern \$FX_SSHD_ROOT/home"
	answer "$sums"
done

job copy-files 1 'copy 10,000 small files to a folder'
fx 'fxship --to ./ $data/small-files/*'
peer cp 'cp $data/small-files/* .'
peer rsync 'rsync $data/small-files/* .'
answer 'cat ./*'
memory 64
