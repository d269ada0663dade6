"""A store on real NFS, in the guest. Two mounts that share no cache stand for two nodes."""
import re

from guest import LAB, exit_codes, needs_guest, run_in_guest
from harness import write_tree

RECIPE = """name: a
version: 1
easyblock: Bundle
postinstallcmds:
  - cat ~/release > %(installdir)s/stamp; echo >> ~/builds
  - if [ -e ~/hang ]; then rm ~/hang; sleep 600; fi
"""
SCRIPT = f"""
export PATH=$PATH:{LAB}/nfs/usr/sbin
export LD_LIBRARY_PATH={LAB}/nfs/usr/lib/x86_64-linux-gnu:{LAB}/nfs/lib/x86_64-linux-gnu
modprobe -d $KERNEL -a nfsd nfsv4; ip link set lo up
mount -t tmpfs none /var/lib; mount -t tmpfs none /mnt; mount -t nfsd nfsd /proc/fs/nfsd
mkdir -p /var/lib/nfs/v4recovery /mnt/{{export,one,two}}; touch /var/lib/nfs/etab
mount -t tmpfs none /mnt/export
exportfs -i -o rw,fsid=0,no_root_squash,insecure 127.0.0.1:/mnt/export
rpc.mountd -N 2 -N 3; rpc.nfsd -N 3 --grace-time 10 --lease-time 10 2
options=vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1,nosharecache,noac
for node in one two; do busybox mount -t nfs4 -o $options 127.0.0.1:/ /mnt/$node; done
stat -f -c 'type %T' /mnt/one
export KILN_INSTALLPATH_SOFTWARE=/mnt/one/software KILN_WRITABLE=$HOME
kiln() {{ $KILN "$@" --prefix /mnt/$node --buildpath /dev/shm/$node; }}

node=one; echo old > release; kiln build a.yaml; echo exit first $?
echo killed > release; touch hang
$KILN build a.yaml --rebuild --no-namespace --prefix /mnt/one & holder=$!
while [ -e hang ]; do sleep 0.2; done
node=two; echo new > release; kiln build a.yaml --rebuild 2> waiter.log & waiter=$!
until grep "waiting for .* process $holder," waiter.log || ! kill -0 $waiter; do sleep 0.2; done
kill -KILL $holder; wait $waiter; echo exit waiter $?
echo "stamp $(cat /mnt/two/software/a/1/stamp) after $(wc -l < builds)"
kiln verify; echo exit verify $?
"""


@needs_guest
def test_locks_and_the_swap_on_nfs(tmp_path):
    write_tree(tmp_path, {"a.yaml": RECIPE})
    log = run_in_guest(tmp_path, SCRIPT)
    assert "\ntype nfs\n" in log, log
    assert exit_codes(log) == {"first": 0, "waiter": 0, "verify": 0}, log
    assert re.search(r"^== a/1: waiting for root on", log, re.M) and "\nstamp new after 3\n" in log, log
