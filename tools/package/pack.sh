#!/usr/bin/env bash
# Makes a relocatable archive and a .deb of the built programs, with their libraries.
# Usage: pack.sh ENV_PREFIX BUILD_DIR [OUTPUT_DIR]    The default output is BUILD_DIR/packages.
set -euo pipefail
umask 022

env=$(realpath "${1:?Usage: pack.sh ENV_PREFIX BUILD_DIR [OUTPUT_DIR]}")
build=$(realpath "${2:?Usage: pack.sh ENV_PREFIX BUILD_DIR [OUTPUT_DIR]}")
output=$(realpath -m "${3:-$build/packages}")
cd "$(dirname "$0")/../.."
export PATH=$env/bin:$PATH

mkdir -p "$output"
root=$(mktemp -d "$output/stage.XXXXXX")
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
tree=$root/opt/eitd
programs=(eitd eitctl eitlab)

# The tree is laid out like the repository, so that the manual's links and the demo find their files.
install -D -t "$tree/bin" "${programs[@]/#/$build/bin/}" tools/package/eitd-demo
install -D -t "$tree/tools" tools/demo.sh
find ./*.md LICENSE docs config/*/ tools/examples -type f ! -name '*.pyc' -exec install -D -m 644 {} "$tree/{}" \;
python tools/package/libraries.py "$env" "$tree" "${programs[@]/#/$build/bin/}" "$build/recon/nn/libeit_torch.so"
install -m 644 -t "$tree/lib" "$build/recon/nn/libeit_torch.so"
python tools/package/shell_files.py "$tree/share" "${programs[@]/#/$build/bin/}"
# An RPATH, unlike a RUNPATH, also serves the libraries' own needs, and wins over LD_LIBRARY_PATH.
patchelf --force-rpath --set-rpath "\$ORIGIN/../lib" "${programs[@]/#/$tree/bin/}" "$tree/lib/libeit_torch.so"

name=eitd
[[ ! -e $tree/lib/libtorch_cuda.so ]] || name=eitd-cuda
version=$("$tree/bin/eitctl" --version)
archive=$output/$name-$version-linux-x86_64.tar.zst
tar -c -I 'zstd -1 -T0' -f "$archive" -C "$root/opt" --owner=0 --group=0 --transform "s,^eitd,$name-$version,S" eitd
echo "$archive"

install -d "$root/usr/bin" "$root/usr/share/doc" "$root/etc/eitd"
ln -sr "$tree"/bin/* "$root/usr/bin"
ln -sr "$tree" "$root/usr/share/doc/$name"
cp -r "$tree/share/." "$root/usr/share"
gzip -9nr "$root/usr/share/man"
install -D -m 644 -t "$root/usr/lib/systemd/system" config/systemd/eitd@.service
install -D -m 644 -t "$root/usr/lib/udev/rules.d" config/udev/70-eitd.rules
install -D -t "$root/DEBIAN" tools/package/debian/{postinst,prerm,postrm}
# The environment's libraries need 2.28 at most; libserialport is this system's, and may need more.
glibc=$({ echo 2.28 && grep -aoP 'GLIBC_\K2\.\d+' "$tree/lib/libserialport.so.0"; } | sort -V | tail -n 1)
sed "s/@NAME@/$name/; s/@VERSION@/$version/; s/@GLIBC@/$glibc/; s/@SIZE@/$(du -sk "$root" | cut -f 1)/" \
  tools/package/debian/control >"$root/DEBIAN/control"
deb=$output/${name}_${version}_amd64.deb
dpkg-deb --root-owner-group -Zzstd -z1 --build "$root" "$deb" >/dev/null
echo "$deb"
