// Package neural holds what the GoMLX models share: running graphs, layers, batching, the training
// loop with its checkpoints, and beam search.
//
// A model describes each computation as a [Program]: arrays, and a function that builds the graph over
// them. A [Machine] holds the weights and compiles a program once for each set of shapes. Every shape
// is static, because recurrent layers are unrolled, so sizes are rounded with [Bucket].
package neural

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gomlx/compute"
	cuda "github.com/gomlx/compute-cuda"
	"github.com/gomlx/compute/gobackend"
)

// Device is where graphs run.
type Device struct {
	Name    string
	backend compute.Backend
}

// Fastest returns the backend that GOMLX_BACKEND names, or else a CUDA GPU, or else the CPU.
var Fastest = sync.OnceValues(func() (*Device, error) {
	if os.Getenv(compute.ConfigEnvVar) == "" {
		if backend, err := cuda.New(""); err == nil {
			return &Device{"CUDA: " + backend.Description(), backend}, nil
		}
	}
	return Nearest()
})

// Nearest returns the backend that GOMLX_BACKEND names, or else the CPU. It suits decoding, whose
// many small steps each need an answer before the next.
var Nearest = sync.OnceValues(func() (*Device, error) {
	if config := os.Getenv(compute.ConfigEnvVar); config != "" {
		backend, err := compute.NewWithConfig(config)
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", compute.ConfigEnvVar, config, err)
		}
		return &Device{compute.ConfigEnvVar + "=" + config, backend}, nil
	}
	// The probe of memory bandwidth would take half a gigabyte.
	backend, err := gobackend.New(fmt.Sprintf("no_probe,intra_call_parallelism=%d", runtime.GOMAXPROCS(0)))
	if !builtWithSIMD() {
		return &Device{"the CPU without SIMD, which is far slower; build with GOEXPERIMENT=simd", backend}, err
	}
	return &Device{"the CPU with SIMD", backend}, err
})

func builtWithSIMD() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "GOEXPERIMENT" && slices.Contains(strings.Split(s.Value, ","), "simd")
	})
}
