// Package neural holds what the GoMLX models share: running graphs, layers, batching, the training
// loop with its checkpoints, and beam search.
//
// A model describes each computation as a [Program]: arrays, and a function that builds the graph over
// them. A [Machine] holds the weights and compiles a program once for each set of shapes. Every shape
// is static, because recurrent layers are unrolled, so sizes are rounded with [Bucket].
package neural

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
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
	// idle is set for a GPU. It holds the backends that no training is using.
	idle chan compute.Backend
}

// GPU reports whether the device is one. Trainings side by side then cost little more than one.
func (d *Device) GPU() bool { return d.backend.Name() == cuda.BackendName }

// lease returns the device for one training. On a GPU that has a backend of its own, because a backend
// records a graph anew for each stream that it happens to run on.
func (d *Device) lease() (own *Device, giveBack func(), err error) {
	if d.idle == nil {
		return d, func() {}, nil
	}
	own = &Device{Name: d.Name}
	select {
	case own.backend = <-d.idle:
	default:
		own.backend, err = cuda.New("streams=1")
	}
	return own, func() {
		select {
		case d.idle <- own.backend:
		default:
			own.backend.Finalize()
		}
	}, err
}

// gpuQueues is the most streams that CUDA can serve at once. It must be asked for more than 8.
const gpuQueues = 32

// Fastest returns the backend that GOMLX_BACKEND names, or else a CUDA GPU, or else the CPU.
var Fastest = sync.OnceValues(func() (*Device, error) {
	if os.Getenv(compute.ConfigEnvVar) == "" {
		const queues = "CUDA_DEVICE_MAX_CONNECTIONS"
		_ = os.Setenv(queues, cmp.Or(os.Getenv(queues), strconv.Itoa(gpuQueues))) // fails only on a bad name
		if backend, err := cuda.New("streams=8"); err == nil {
			return &Device{backend.Description(), backend, make(chan compute.Backend, gpuQueues)}, nil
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
		return &Device{Name: compute.ConfigEnvVar + "=" + config, backend: backend}, nil
	}
	// The probe of memory bandwidth would take half a gigabyte.
	backend, err := gobackend.New(fmt.Sprintf("no_probe,intra_call_parallelism=%d", runtime.GOMAXPROCS(0)))
	if !builtWithSIMD() {
		return &Device{
			Name: "the CPU without SIMD, which is far slower; build with GOEXPERIMENT=simd", backend: backend,
		}, err
	}
	return &Device{Name: "the CPU with SIMD", backend: backend}, err
})

func builtWithSIMD() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "GOEXPERIMENT" && slices.Contains(strings.Split(s.Value, ","), "simd")
	})
}
