package node

import "github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"

var (
	reloadFailed = problem.Kind{
		Code: "reload_failed", IsQuiet: true,
		Summary: "the last reload failed, so the old files still run",
		Advice:  "mend the files, which 'wasmpipe check' can try, and reload",
	}
	pipelineFinished = problem.Kind{
		Code: "finished", IsQuiet: true,
		Summary: "the pipeline has finished",
		Advice:  "restart or reload if it should go on",
	}
)

// reportReload takes the outcome of a reload.
func (n *Node) reportReload(err error) {
	problems := n.Problems().For("", "", n.log)
	if err == nil {
		problems.Clear(reloadFailed)
	} else if !n.IsStopping() {
		problems.Raise(reloadFailed, err.Error())
	}
}
