package pipeline

import (
	"fmt"
	"strings"
)

// WorkerPlan is how many workers a pipeline gets, and why.
type WorkerPlan struct {
	Workers int
	// Notice, if not empty, is worth a line in the log.
	Notice string
	// Unsafe lists the ids of the plugins that are not threadsafe.
	Unsafe []string
}

// Senders returns how many senders a buffered output gets.
func (d *Definition) Senders(stage *Stage) int {
	if d.PromisesOrder || !stage.Plugin.Traits().Threadsafe {
		return 1
	}
	return stage.Buffer.Senders
}

// PlanWorkers decides the number of workers.
func (d *Definition) PlanWorkers(cpus int) (WorkerPlan, error) {
	plan := WorkerPlan{Workers: d.Workers}
	var described []string
	for _, stage := range d.Stages() {
		traits := stage.Plugin.Traits()
		if traits.Threadsafe {
			continue
		}
		plan.Unsafe = append(plan.Unsafe, stage.ID)
		if traits.State == "" {
			described = append(described, stage.ID)
		} else {
			described = append(described, fmt.Sprintf("%s (%s)", stage.ID, traits.State))
		}
	}
	switch unsafe := strings.Join(described, ", "); {
	case d.Workers == 0 && unsafe == "":
		plan.Workers = cpus
	case d.Workers == 0:
		plan.Workers = 1
		plan.Notice = "Defaulting pipeline worker threads to 1 because these plugins are not threadsafe: " + unsafe
	case d.Workers > 1 && unsafe != "":
		plan.Notice = fmt.Sprintf("Manual override: %d workers will take turns on the one instance of each plugin that is not threadsafe: %s",
			d.Workers, unsafe)
	}
	if d.MustKeepOrder && plan.Workers > 1 {
		return plan, fmt.Errorf("ordered = true requires the use of a single pipeline worker, but pipeline %q has %d; set workers = 1",
			d.Name, plan.Workers)
	}
	return plan, nil
}
