package reach_test

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"glacis/internal/testkit"
	"glacis/internal/twin"
)

// isolate runs the test again in a process with its own user and network namespaces, and reports whether this is that
// process. It has no link to the machine's network, so no packet can leave and no rule of the machine's is touched.
func isolate(t *testing.T) bool {
	const marker = "GLACIS_IN_NAMESPACE"
	if os.Getenv(marker) != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", fmt.Sprint("-networks=", *networks), fmt.Sprint("-seed=", *firstSeed))
	cmd.Env = append(os.Environ(), marker+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	switch {
	case cmd.Process == nil:
		testkit.Absent(t, fmt.Sprint("the right to make namespaces: ", err))
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	case strings.Contains(string(out), "--- SKIP"):
		t.Skipf("%s", out)
	}
	t.Logf("%s", out)
	return false
}

// machine is a network namespace, held by a thread of its own.
type machine struct {
	t       *testing.T
	jobs    chan func()
	thread  int
	sockets []int // raw, so they get each packet that INPUT lets in, as NAT has left it
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, jobs: make(chan func())}
	t.Cleanup(func() { close(m.jobs) })
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		for job := range m.jobs {
			job()
		}
	}()
	m.do(func() error {
		m.thread = unix.Gettid()
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		for _, protocol := range []int{unix.IPPROTO_TCP, unix.IPPROTO_UDP} {
			fd, err := unix.Socket(unix.AF_INET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, protocol)
			if err != nil {
				return err
			}
			m.sockets = append(m.sockets, fd)
		}
		for name, value := range map[string]string{
			"ip_forward": "1", "conf/all/rp_filter": "0", "conf/default/rp_filter": "0", "conf/default/send_redirects": "0", "conf/all/send_redirects": "0",
		} {
			if err := os.WriteFile("/proc/sys/net/ipv4/"+name, []byte(value), 0o644); err != nil {
				return err
			}
		}
		return nil
	})
	return m
}

func (m *machine) do(job func() error) {
	m.t.Helper()
	done := make(chan error)
	m.jobs <- func() { done <- job() }
	if err := <-done; err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) run(input string, command ...string) (output string) {
	m.t.Helper()
	m.do(func() error {
		var complaints strings.Builder
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
		out, err := cmd.Output()
		if output = string(out); err != nil {
			return fmt.Errorf("%s: %w: %s\n%s", command[0], err, &complaints, input)
		}
		return nil
	})
	return output
}

// send opens a connection, or sends a datagram, and waits for no answer. It must run on the machine's thread.
func send(from netip.AddrPort, to netip.Addr, port twin.Port) error {
	kind := map[twin.Transport]int{twin.TCP: unix.SOCK_STREAM, twin.UDP: unix.SOCK_DGRAM}[port.Transport]
	fd, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: from.Addr().As4(), Port: int(from.Port())}); err != nil {
		return err
	}
	// Refusals show as errors here. Only what arrives counts.
	if unix.Connect(fd, &unix.SockaddrInet4{Addr: to.As4(), Port: int(port.Number)}) == nil {
		_, _ = unix.Write(fd, []byte{0})
	}
	return nil
}

// received calls note for each first packet that has arrived since the last call.
func (m *machine) received(note func(from netip.AddrPort, to netip.Addr, port twin.Port)) {
	packet := make([]byte, 256)
	for _, fd := range m.sockets {
		for n, _ := unix.Read(fd, packet); n > 0; n, _ = unix.Read(fd, packet) {
			const syn = 2
			transport, header := twin.Transport(packet[9]), packet[4*(packet[0]&15):]
			if transport == twin.UDP || header[13] == syn {
				note(netip.AddrPortFrom(netip.AddrFrom4([4]byte(packet[12:])), binary.BigEndian.Uint16(header)),
					netip.AddrFrom4([4]byte(packet[16:])), twin.Port{Transport: transport, Number: binary.BigEndian.Uint16(header[2:])})
			}
		}
	}
}
