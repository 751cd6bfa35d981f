//! What Spark makes of its settings: each role's CPU and memory, and how many executors it asks for.

mod master;
mod values;

pub use master::TaskHome;
pub use values::DeployMode;
use values::{boolean, bytes, count, deploy_mode, factor, heap_mib, invalid, plain_cores, quantity, size_mib};

use crate::check::pod::{Amount, AmountsByResource};
use crate::check::source::{BadInput, ValueSource};
use crate::check::spark_key::SparkKey;
use crate::check::submission::{Form, Language, Submission, WrittenSetting};
use crate::model::{Quantity, Role};

type Result<T> = std::result::Result<T, BadInput>;

const BYTES_PER_MIB: u64 = 1 << 20;
/// Spark keeps this much of a heap for itself, and does not start with less than one and a half times as much.
const RESERVED_BYTES: u64 = 300 * BYTES_PER_MIB;
const DEFAULT_HEAP_MIB: u64 = 1024;
const DEFAULT_MIN_OVERHEAD_MIB: u64 = 384;
const JVM_OVERHEAD_FACTOR: f64 = 0.1;
const NON_JVM_OVERHEAD_FACTOR: f64 = 0.4;
const DEFAULT_INSTANCES: u64 = 2;

#[derive(Debug, Clone)]
pub struct ApplicationSettings {
    /// `None` if Spark makes no pod for it, as in client mode.
    pub driver: Option<PodSettings>,
    /// These make a pod only if `task_home` says so.
    pub executor: PodSettings,
    pub task_home: TaskHome,
    pub task_cpus: Amount,
    pub allocation: Allocation,
}

#[derive(Debug, Clone)]
pub struct PodSettings {
    pub role: Role,
    pub cores: Amount,
    pub explicit_cpu_request: Option<Amount>,
    pub cpu_limit: Option<Amount>,
    pub memory: PodMemory,
    /// The GPUs, under their vendor's name for them. Empty if there are none.
    pub gpu_limits: AmountsByResource,
}

#[derive(Debug, Clone)]
pub struct PodMemory {
    pub heap_mib: u64,
    pub min_heap_mib: u64,
    pub counts_pyspark: bool,
    source: ValueSource,
    fixed_overhead_mib: Option<u64>,
    overhead_factor: f64,
    min_overhead_mib: u64,
    /// Off-heap and PySpark memory.
    other_mib: u64,
}

#[derive(Debug, Clone, Copy)]
pub enum Allocation {
    Static { instances: u64 },
    Dynamic { initial: u64, max: Option<u64>, limits_pending_pods: bool },
}

impl ApplicationSettings {
    pub fn read(submission: &Submission) -> Result<Self> {
        let parser = SettingParser { submission };
        let mode = parser.get(SparkKey::DeployMode, deploy_mode)?.unwrap_or(DeployMode::Cluster);
        // An operator makes the driver's pod whatever the master is.
        let makes_pods = submission.form == Form::Manifest || master::submits_to_kubernetes(submission);
        let has_driver_pod = mode == DeployMode::Cluster && makes_pods;
        let settings = Self {
            driver: has_driver_pod.then(|| parser.pod(Role::Driver, mode)).transpose()?,
            task_home: TaskHome::from_submission(submission)?,
            executor: parser.pod(Role::Executor, mode)?,
            task_cpus: parser.positive_cores(SparkKey::TaskCpus, plain_cores)?,
            allocation: parser.allocation()?,
        };
        if settings.task_slots() == 0 && matches!(settings.task_home, TaskHome::ExecutorPods) {
            let Amount { quantity, source } = &settings.task_cpus;
            let reason = format!("no task would fit in the cores that {} gives", settings.executor.cores.source);
            return Err(source.invalid(&quantity.as_f64().to_string(), reason));
        }
        Ok(settings)
    }

    pub fn task_slots(&self) -> u64 {
        (self.executor.cores.quantity.milli() / self.task_cpus.quantity.milli()) as u64
    }
}

impl PodSettings {
    /// Without a request of its own, a pod requests its cores.
    pub fn cpu_request(&self) -> &Amount {
        self.explicit_cpu_request.as_ref().unwrap_or(&self.cores)
    }
}

impl PodMemory {
    /// What the container would request with this heap.
    pub fn total_with_heap(&self, heap_mib: u64) -> Quantity {
        // Spark truncates the product to a 32-bit integer.
        let proportional_mib = (self.overhead_factor * heap_mib as f64) as i32 as u64;
        let overhead_mib = self.fixed_overhead_mib.unwrap_or(proportional_mib.max(self.min_overhead_mib));
        Quantity::from_units(heap_mib + overhead_mib + self.other_mib) * BYTES_PER_MIB
    }

    /// Both the container's request and its limit.
    pub fn total(&self) -> Amount {
        Amount { quantity: self.total_with_heap(self.heap_mib), source: self.source.clone() }
    }
}

/// Looks up a submission's settings, parses them and applies Spark's defaults.
struct SettingParser<'a> {
    submission: &'a Submission,
}

impl SettingParser<'_> {
    fn get<T>(&self, key: SparkKey, parse: impl Fn(&WrittenSetting) -> Result<T>) -> Result<Option<T>> {
        self.submission.settings.get(&key).map(parse).transpose()
    }

    fn source(&self, key: SparkKey) -> ValueSource {
        match self.submission.settings.get(&key) {
            Some(setting) => setting.source.clone(),
            None => ValueSource::default_of("Spark", &key.to_string()),
        }
    }

    fn amount(&self, key: SparkKey) -> Result<Option<Amount>> {
        Ok(self.get(key, quantity)?.map(|quantity| Amount { quantity, source: self.source(key) }))
    }

    /// A number of cores that defaults to 1.
    fn positive_cores(&self, key: SparkKey, parse: impl Fn(&WrittenSetting) -> Result<Quantity>) -> Result<Amount> {
        let checked = |setting: &WrittenSetting| match parse(setting)? {
            Quantity::ZERO => Err(invalid(setting, "it must be above 0")),
            quantity => Ok(quantity),
        };
        Ok(Amount { quantity: self.get(key, checked)?.unwrap_or(Quantity::from_units(1)), source: self.source(key) })
    }

    fn pod(&self, role: Role, mode: DeployMode) -> Result<PodSettings> {
        let request = SparkKey::RequestCores(role);
        let whole_cores = |setting: &WrittenSetting| {
            count(setting).map(Quantity::from_units).map_err(|_| {
                let name = self.submission.name_of(request);
                invalid(setting, &format!("it must be a whole number; put a fraction of a core in {name}"))
            })
        };
        Ok(PodSettings {
            role,
            cores: self.positive_cores(SparkKey::Cores(role), whole_cores)?,
            explicit_cpu_request: self.amount(request)?,
            cpu_limit: self.amount(SparkKey::LimitCores(role))?,
            memory: self.memory(role, mode)?,
            gpu_limits: self.gpu_limits(role)?,
        })
    }

    fn gpu_limits(&self, role: Role) -> Result<AmountsByResource> {
        let vendor = SparkKey::GpuVendor(role);
        match (self.submission.value(vendor), self.amount(SparkKey::GpuAmount(role))?) {
            (None, Some(Amount { quantity, source })) if quantity > Quantity::ZERO => {
                let reason =
                    format!("on Kubernetes it needs {} too, such as nvidia.com", self.submission.name_of(vendor));
                Err(source.invalid(&quantity.to_decimal(), reason))
            }
            (Some(vendor), Some(amount)) => Ok(AmountsByResource::from([(format!("{vendor}/gpu"), amount)])),
            _ => Ok(AmountsByResource::new()),
        }
    }

    fn memory(&self, role: Role, mode: DeployMode) -> Result<PodMemory> {
        let size = |key| self.get(key, |setting| size_mib(setting, BYTES_PER_MIB));
        // Executors learn the language from the step that builds the driver's pod, which client mode skips.
        let language = if mode == DeployMode::Client { Language::Jvm } else { self.submission.language };
        let default_factor = if language == Language::Jvm { JVM_OVERHEAD_FACTOR } else { NON_JVM_OVERHEAD_FACTOR };
        let own_factor = self.get(SparkKey::OverheadFactor(role), factor)?;
        let mut other_mib = 0;
        if role == Role::Executor && self.get(SparkKey::OffHeapEnabled, boolean)? == Some(true) {
            other_mib += self.get(SparkKey::OffHeapSize, |setting| size_mib(setting, 1))?.unwrap_or(0);
        }
        let counts_pyspark = role == Role::Executor && language == Language::Python;
        if counts_pyspark {
            other_mib += size(SparkKey::PysparkMemory)?.unwrap_or(0);
        }
        let heap_source = self.source(SparkKey::Memory(role));
        let overhead =
            self.submission.settings.get(&SparkKey::Overhead(role)).map_or("overhead", |setting| &setting.source.name);
        let min_heap_mib = self.min_heap_mib(role)?;
        Ok(PodMemory {
            heap_mib: self
                .get(SparkKey::Memory(role), |heap| heap_mib(heap, min_heap_mib))?
                .unwrap_or(DEFAULT_HEAP_MIB),
            min_heap_mib,
            counts_pyspark,
            source: ValueSource { name: format!("{}, plus {overhead}", heap_source.name), ..heap_source },
            fixed_overhead_mib: size(SparkKey::Overhead(role))?,
            overhead_factor: own_factor.or(self.get(SparkKey::SharedOverheadFactor, factor)?).unwrap_or(default_factor),
            min_overhead_mib: size(SparkKey::MinOverhead(role))?.unwrap_or(DEFAULT_MIN_OVERHEAD_MIB),
            other_mib,
        })
    }

    fn min_heap_mib(&self, role: Role) -> Result<u64> {
        let is_set = |key| self.submission.settings.contains_key(&key);
        // With `spark.testing.memory`, a driver holds that figure against the minimum, and not its own heap.
        if role == Role::Driver && is_set(SparkKey::TestingMemory) {
            return Ok(1);
        }
        let default_bytes = if is_set(SparkKey::Testing) { 0 } else { RESERVED_BYTES };
        let reserved_bytes = self.get(SparkKey::ReservedMemory, bytes)?.unwrap_or(default_bytes);
        Ok(reserved_bytes.saturating_mul(3).div_ceil(2 * BYTES_PER_MIB).max(1))
    }

    fn allocation(&self) -> Result<Allocation> {
        let number = |key| self.get(key, count);
        if self.get(SparkKey::DynamicAllocation, boolean)? != Some(true) {
            return Ok(Allocation::Static { instances: number(SparkKey::Instances)?.unwrap_or(DEFAULT_INSTANCES) });
        }
        // Spark's default for these maximums is the largest 32-bit integer, which stands for no maximum.
        let maximum = |key| Ok(number(key)?.filter(|count| *count < i32::MAX as u64));
        let min = number(SparkKey::MinExecutors)?;
        let initial = min.max(number(SparkKey::InitialExecutors)?).max(number(SparkKey::Instances)?);
        let max_pending = maximum(SparkKey::MaxPendingPods)?.or(maximum(SparkKey::MaxPendingPodsPerProfile)?);
        let max = maximum(SparkKey::MaxExecutors)?;
        if let (Some(min), Some(max)) = (min, max)
            && min > max
        {
            let setting = &self.submission.settings[&SparkKey::MinExecutors];
            return Err(invalid(setting, &format!("it is above the maximum of {max}")));
        }
        Ok(Allocation::Dynamic { initial: initial.unwrap_or(0), max, limits_pending_pods: max_pending.is_some() })
    }
}
