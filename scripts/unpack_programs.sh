#!/bin/sh
# unpack_programs.sh DIR PROGRAM=PACKAGE...
# Unpacks Debian packages, with the dependencies that the system lacks, and writes DIR/bin/PROGRAM.
set -eu
mkdir -p "$1/bin" "$1/lists/partial" "$1/archives/partial"
cd "$1"
shift

private_apt() {
  apt-get -qq -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD" -o Debug::NoLocking=1 \
    -o APT::Sandbox::User="$(id -un)" "$@" >/dev/null
}

# zsh has the place of its modules built in, and only a start-up file can change that. So its
# wrapper turns -f, which reads no such file, into -d, which reads only the one written here.
point_zsh_at_its_files() {
  mkdir -p zdotdir
  cat >zdotdir/.zshenv <<'EOF'
module_path=($ZDOTDIR/../root/usr/lib/*/zsh/*(/N) $module_path)
fpath=($ZDOTDIR/../root/usr/share/zsh/functions/**/*(/N) $fpath)
EOF
  sed -i '/^exec /i export ZDOTDIR="$root/../zdotdir"\n[ "${1-}" != -f ] || { shift; set -- -d "$@"; }' bin/zsh
}

private_apt update
for pair; do
  # shellcheck disable=SC2086 # A program may need several packages.
  private_apt install --download-only --reinstall --no-install-recommends ${pair#*=}
  # Some systems empty apt's archive after each call, so unpack now.
  for archive in archives/*.deb; do dpkg-deb -x "$archive" root; done
  rm archives/*.deb

  program=${pair%=*}
  for file in "usr/bin/$program.basic" "usr/bin/$program" "bin/$program"; do
    [ ! -x "root/$file" ] || break
  done
  cat >"bin/$program" <<EOF
#!/bin/sh
root=\${0%/*}/../root
export LD_LIBRARY_PATH="\$root/usr/lib/$(uname -m)-linux-gnu:\$root/lib/$(uname -m)-linux-gnu"
export VIM="\$root/usr/share/vim"
exec "\$root/$file" "\$@"
EOF
  chmod +x "bin/$program"
  [ "$program" != zsh ] || point_zsh_at_its_files
done
