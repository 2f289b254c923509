package workspace

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
)

// errNoServer is for a program that ended before it served, or a request too long for it.
var errNoServer = errors.New("the fork server did not answer")

// server is a program that waits before main, and forks for each run. See serve in the toolchain's runtime.c.
type server struct {
	// key is what a request cannot change.
	key               string
	process           *sandbox.Process
	requests, replies *os.File
	spent             time.Duration
}

func (s *server) stop() {
	s.requests.Close()
	s.process.Await() // so that its time is counted as ours
	s.kill()
}

func (s *server) kill() {
	s.process.Stop()
	s.requests.Close()
	s.replies.Close()
}

// serverFor puts a server for the command first in the tree's list.
func (t *Tree) serverFor(c sandbox.Command, l sandbox.Limits) (*server, error) {
	const mostServers = 32
	key := fmt.Sprint(c.Args[0], len(c.Args), c.Dir, l.FileSize, strings.Join(c.Env, "\x00"))
	if at := slices.IndexFunc(t.servers, func(s *server) bool { return s.key == key }); at >= 0 {
		s := t.servers[at]
		t.servers = slices.Insert(slices.Delete(t.servers, at, at+1), 0, s)
		return s, nil
	}
	if len(t.servers) == mostServers {
		t.servers[mostServers-1].stop()
		t.servers = t.servers[:mostServers-1]
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	c.Env, c.Stdin = append(slices.Clip(c.Env), "FLAWGRAFT_SERVE=1"), ""
	process, err := t.box.Start(c, l, theirRequests, theirReplies)
	if err != nil {
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	t.servers = slices.Insert(t.servers, 0, &server{key: key, process: process, requests: requests, replies: replies})
	return t.servers[0], nil
}

func (t *Tree) fork(ctx context.Context, c sandbox.Command, l sandbox.Limits, controls []string) (sandbox.Ending,
	error) {
	s, err := t.serverFor(c, l)
	if err := cmp.Or(err, t.box.ClearOutput()); err != nil {
		return sandbox.Ending{}, err
	}
	words := strings.Join(slices.Concat([]string{c.Dir, c.Stdin}, c.Args, controls), "\x00") + "\x00"
	var reply struct{ WaitStatus, Microseconds int64 }
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		if _, err = s.requests.Write(append(binary.NativeEndian.AppendUint32(nil, uint32(len(words))),
			words...)); err == nil {
			err = binary.Read(s.replies, binary.NativeEndian, &reply)
		}
	}()
	e := s.process.Watch(ctx, l, s.spent, answered)
	hasAnswered := false
	select {
	case <-answered:
		hasAnswered = err == nil
	default:
	}
	if !hasAnswered {
		s.kill()
		t.servers = t.servers[1:]
		<-answered
		if e.Exceeded == nil {
			return e, cmp.Or(ctx.Err(), errNoServer)
		}
	}
	cpu := time.Duration(reply.Microseconds) * time.Microsecond
	s.spent += cpu
	t.box.Complete(&e, syscall.WaitStatus(reply.WaitStatus), cpu)
	return e, ctx.Err()
}
