#!/bin/sh
# Runs the engine's tests on an emulated Skylake-X, for machines without AVX-512. qemu does not emulate AVX-512 and
# Bochs runs only whole systems, so each test binary boots as the init of a Linux kernel. The guest has no network.
#
#   bench/nn/avx512.sh VMLINUZ PACKAGE [TEST FLAGS...]
#
# Debian packages: bochs bochsbios bochs-term vgabios isolinux syslinux-common xorriso cpio, and any linux-image.
set -eu
kernel=$1 package=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/root" "$work/iso"
CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -c -ldflags=-s -o "$work/root/init" "$package"
if [ -d "$package/testdata" ]; then cp -r "$package/testdata" "$work/root"; fi
cp "$kernel" "$work/iso/vmlinuz"
cd "$work"
(cd root && find . | cpio --quiet -o -H newc) >iso/initrd
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 iso
# Linux is kept to the plain way of saving registers, which leaves least to the emulator. When init ends, the
# kernel panics and resets by a triple fault, which ends Bochs.
options="console=ttyS0,115200 quiet clearcpuid=xsaves,xsavec,pku mitigations=off cryptomgr.notests panic=-1 reboot=t"
cat >iso/isolinux.cfg <<END
default test
label test
kernel vmlinuz
append initrd=initrd $options -- -test.v -test.short $*
END
xorriso -as mkisofs -quiet -o boot.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table iso 2>/dev/null
cat >bochsrc <<END
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
megs: 512
display_library: term
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
speaker: enabled=0
sound: driver=dummy
log: /dev/null
panic: action=fatal
END
echo continue >commands
TERM=vt100 script -qc "bochs -q -f bochsrc -rc commands" /dev/null >bochs.txt 2>&1 </dev/null || true
sed '/Kernel panic/,$d' serial.txt || cat bochs.txt
# The last lines of output may not have left the serial port, but the panic gives init's exit status.
grep -q 'kill init! exitcode=0x00000000' serial.txt && echo && echo "ok $package"
