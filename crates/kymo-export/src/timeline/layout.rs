pub const MAGIC: u64 = 0x0016_5478_4604_0010;
pub const MOST_ARGUMENTS: usize = 15;
pub const MOST_RECORD_WORDS: usize = 4095;
pub const MOST_STRINGS: usize = 32767;
pub const MOST_THREADS: usize = 255;
pub const INLINE_STRING: u64 = 0x8000;
pub const IDLE_WEIGHT: i32 = i32::MIN;
macro_rules! m { ($m:ident $($n:ident $v:literal)*) => { pub mod $m { $(pub const $n: u64 = $v;)* } } }
m!(record INITIALIZATION 1 STRING 2 THREAD 3 EVENT 4 KERNEL_OBJECT 7 SCHEDULING 8 LOG 9 PROFILER 10);
m!(event INSTANT 0 COUNTER 1 BEGIN 2 END 3 COMPLETE 4 FLOW_BEGIN 8 FLOW_END 10);
m!(argument INT32 1 INT64 3 UINT64 4 DOUBLE 5 STRING 6 POINTER 7 KOID 8 BOOL 9);
m!(object PROCESS 1 THREAD 2);
m!(scheduling SWITCH 1 WAKEUP 2);
m!(state RUNNING 1 SUSPENDED 2 BLOCKED 3 DEAD 5);
m!(profiler BACKTRACE 2);
