package check

import "sync"

// maxWaitingHosts bounds the hosts that are running but only waiting for time to pass.
const maxWaitingHosts = 24

// A pool shares the processors among runs. A nil pool is for virtual time, in which waiting is free, and runs are
// sequential.
type pool struct {
	activeSlots, hostSlots chan struct{} // semaphores
	reportProgress         func(done, total int)

	mu                    sync.Mutex
	doneCount, totalCount int
}

func newPool(workerCount int, reportProgress func(done, total int)) *pool {
	return &pool{activeSlots: make(chan struct{}, workerCount), hostSlots: make(chan struct{}, workerCount+maxWaitingHosts), reportProgress: reportProgress}
}

// runJobs calls job for each index below count, and waits for the calls.
func (p *pool) runJobs(count int, job func(index int)) {
	var jobs sync.WaitGroup
	for i := range count {
		if p == nil {
			job(i)
		} else {
			jobs.Go(func() { job(i) })
		}
	}
	jobs.Wait()
}

// acquire waits for a processor, and returns the function that ends the run.
func (p *pool) acquire() (release func()) {
	if p == nil {
		return func() {}
	}
	p.addProgress(0, 1)
	p.hostSlots <- struct{}{}
	p.activeSlots <- struct{}{}
	return func() {
		<-p.activeSlots
		<-p.hostSlots
		p.addProgress(1, 0)
	}
}

// yield releases the processor of a run, and returns the function that acquires one again.
func (p *pool) yield() (resume func()) {
	if p == nil {
		return func() {}
	}
	<-p.activeSlots
	return func() { p.activeSlots <- struct{}{} }
}

func (p *pool) addProgress(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doneCount, p.totalCount = p.doneCount+done, p.totalCount+total
	if p.reportProgress != nil {
		p.reportProgress(p.doneCount, p.totalCount)
	}
}
