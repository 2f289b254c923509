package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Two processes serve one folder to four raters, and each is killed while they label.
func TestAcknowledgedLabelsSurviveAKill(t *testing.T) {
	const samples, killAfter = 400, 40
	folder := t.TempDir()
	var lines strings.Builder
	for i := range samples {
		if err := json.NewEncoder(&lines).Encode(schema.Pair{Fixed: "fixed", Vulnerable: fmt.Sprint(i)}); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(folder, schema.SamplesFile), []byte(lines.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	key := func(i int) label.Key { return label.KeyOf("fixed", fmt.Sprint(i)) }
	var acknowledged [4]int
	var raters sync.WaitGroup
	for first := 0; first < len(acknowledged); first += 2 {
		server := exec.Command("flawgraft", "review", folder, "--addr", "127.0.0.1:0")
		out, _ := server.StdoutPipe()
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
		address, err := bufio.NewReader(out).ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		for rater := first; rater < first+2; rater++ {
			raters.Go(func() {
				for done := &acknowledged[rater]; *done < samples; {
					body := fmt.Sprintf(`{"rater": "%d", "item": "%s", "verdict": "unsure"}`, rater, key(*done))
					response, err := http.Post(strings.TrimSpace(address)+"api/labels", "application/json",
						strings.NewReader(body))
					if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
						return
					}
					*done++
					if *done == killAfter {
						_ = server.Process.Kill()
						return
					}
				}
			})
		}
	}
	raters.Wait()
	labels, err := label.Read(folder)
	if err != nil || max(acknowledged[0], acknowledged[1]) < killAfter ||
		max(acknowledged[2], acknowledged[3]) < killAfter {
		t.Fatal(err, acknowledged)
	}
	for rater, done := range acknowledged {
		for i := range done {
			if labels.AnswerOf(fmt.Sprint(rater), label.TaskVerdict, key(i)).Verdict != label.Unsure {
				t.Errorf("label %d of rater %d is lost", i, rater)
			}
		}
	}
}
