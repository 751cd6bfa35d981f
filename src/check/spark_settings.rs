//! What Spark makes of its settings: each role's CPU and memory, and how many executors it asks for.

use super::types::{Amount, BadInput, Language, SparkKey, Submission, ValueSource, WrittenSetting};
use crate::model::{Quantity, Role};

type Result<T> = std::result::Result<T, BadInput>;

const MIB: u64 = 1 << 20;
/// Spark does not start with less.
pub const MIN_HEAP_MIB: u64 = 450;
const DEFAULT_HEAP_MIB: u64 = 1024;
const DEFAULT_MIN_OVERHEAD_MIB: u64 = 384;
const JVM_OVERHEAD_FACTOR: f64 = 0.1;
const NON_JVM_OVERHEAD_FACTOR: f64 = 0.4;
const DEFAULT_INSTANCES: u64 = 2;

#[derive(Debug, Clone)]
pub struct ApplicationSettings {
    /// `None` in client mode.
    pub driver: Option<PodSettings>,
    pub executor: PodSettings,
    pub task_cpus: Amount,
    pub allocation: Allocation,
}

#[derive(Debug, Clone)]
pub struct PodSettings {
    pub role: Role,
    pub cores: Amount,
    pub request: Option<Amount>,
    pub limit: Option<Amount>,
    pub memory: PodMemory,
    /// The resource's name, and how many.
    pub gpu: Option<(String, Amount)>,
}

#[derive(Debug, Clone)]
pub struct PodMemory {
    pub heap_mib: u64,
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
        let values = SettingParser(submission);
        let is_client = values.get(SparkKey::DeployMode, is_client_mode)?.unwrap_or(false);
        let settings = Self {
            driver: (!is_client).then(|| values.pod(Role::Driver, is_client)).transpose()?,
            executor: values.pod(Role::Executor, is_client)?,
            task_cpus: values.positive(SparkKey::TaskCpus, |setting| match setting.value.parse::<f64>() {
                Ok(_) => quantity(setting),
                Err(_) => Err(invalid(setting, "expected a number of cores")),
            })?,
            allocation: values.allocation()?,
        };
        if settings.task_slots() == 0 {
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
    pub fn cpu_request(&self) -> &Amount {
        self.request.as_ref().unwrap_or(&self.cores)
    }
}

impl PodMemory {
    /// What the container would request with this heap.
    pub fn total_with(&self, heap_mib: u64) -> Quantity {
        let proportional = ((self.overhead_factor * heap_mib as f64) as i32 as u64).max(self.min_overhead_mib);
        Quantity::from_units(heap_mib + self.fixed_overhead_mib.unwrap_or(proportional) + self.other_mib) * MIB
    }

    /// Both the container's request and its limit.
    pub fn total(&self) -> Amount {
        Amount { quantity: self.total_with(self.heap_mib), source: self.source.clone() }
    }
}

/// Typed access, refusing what Spark would refuse.
struct SettingParser<'a>(&'a Submission);

impl SettingParser<'_> {
    fn get<T>(&self, key: SparkKey, parse: impl Fn(&WrittenSetting) -> Result<T>) -> Result<Option<T>> {
        self.0.settings.get(&key).map(parse).transpose()
    }

    fn source(&self, key: SparkKey) -> ValueSource {
        self.0
            .settings
            .get(&key)
            .map_or_else(|| ValueSource::default_of("Spark", &key.to_string()), |s| s.source.clone())
    }

    fn amount(&self, key: SparkKey) -> Result<Option<Amount>> {
        Ok(self.get(key, quantity)?.map(|quantity| Amount { quantity, source: self.source(key) }))
    }

    /// A number of cores that defaults to 1.
    fn positive(&self, key: SparkKey, parse: impl Fn(&WrittenSetting) -> Result<Quantity>) -> Result<Amount> {
        let checked = |setting: &WrittenSetting| match parse(setting)? {
            Quantity::ZERO => Err(invalid(setting, "it must be above 0")),
            quantity => Ok(quantity),
        };
        Ok(Amount { quantity: self.get(key, checked)?.unwrap_or(Quantity::from_units(1)), source: self.source(key) })
    }

    fn pod(&self, role: Role, is_client: bool) -> Result<PodSettings> {
        let request = SparkKey::RequestCores(role);
        let whole_cores = |setting: &WrittenSetting| {
            count(setting).map(Quantity::from_units).map_err(|_| {
                let name = self.0.name_of(request);
                invalid(setting, &format!("it must be a whole number; put a fraction of a core in {name}"))
            })
        };
        Ok(PodSettings {
            role,
            cores: self.positive(SparkKey::Cores(role), whole_cores)?,
            request: self.amount(request)?,
            limit: self.amount(SparkKey::LimitCores(role))?,
            memory: self.memory(role, is_client)?,
            gpu: self.gpu(role)?,
        })
    }

    fn gpu(&self, role: Role) -> Result<Option<(String, Amount)>> {
        let vendor = SparkKey::GpuVendor(role);
        match (self.0.value(vendor), self.amount(SparkKey::GpuAmount(role))?) {
            (None, Some(Amount { quantity, source })) if quantity > Quantity::ZERO => {
                let reason = format!("on Kubernetes it needs {} too, such as nvidia.com", self.0.name_of(vendor));
                Err(source.invalid(&quantity.to_decimal(), reason))
            }
            (vendor, amount) => Ok(vendor.map(|vendor| format!("{vendor}/gpu")).zip(amount)),
        }
    }

    fn memory(&self, role: Role, is_client: bool) -> Result<PodMemory> {
        let size = |key| self.get(key, |setting| mebibytes(setting, MIB));
        // Executors learn the language from the step that builds the driver's pod, which client mode skips.
        let language = if is_client { Language::Jvm } else { self.0.language };
        let default_factor = if language == Language::Jvm { JVM_OVERHEAD_FACTOR } else { NON_JVM_OVERHEAD_FACTOR };
        let own_factor = self.get(SparkKey::OverheadFactor(role), factor)?;
        let mut other_mib = 0;
        if role == Role::Executor && self.get(SparkKey::OffHeapEnabled, boolean)? == Some(true) {
            other_mib += self.get(SparkKey::OffHeapSize, |setting| mebibytes(setting, 1))?.unwrap_or(0);
        }
        let counts_pyspark = role == Role::Executor && language == Language::Python;
        if counts_pyspark {
            other_mib += size(SparkKey::PysparkMemory)?.unwrap_or(0);
        }
        let heap_source = self.source(SparkKey::Memory(role));
        let overhead =
            self.0.settings.get(&SparkKey::Overhead(role)).map_or("overhead", |setting| &setting.source.name);
        Ok(PodMemory {
            heap_mib: self.get(SparkKey::Memory(role), heap)?.unwrap_or(DEFAULT_HEAP_MIB),
            counts_pyspark,
            source: ValueSource { name: format!("{}, plus {overhead}", heap_source.name), ..heap_source },
            fixed_overhead_mib: size(SparkKey::Overhead(role))?,
            overhead_factor: own_factor.or(self.get(SparkKey::SharedOverheadFactor, factor)?).unwrap_or(default_factor),
            min_overhead_mib: size(SparkKey::MinOverhead(role))?.unwrap_or(DEFAULT_MIN_OVERHEAD_MIB),
            other_mib,
        })
    }

    fn allocation(&self) -> Result<Allocation> {
        let number = |key| self.get(key, count);
        if self.get(SparkKey::DynamicAllocation, boolean)? != Some(true) {
            return Ok(Allocation::Static { instances: number(SparkKey::Instances)?.unwrap_or(DEFAULT_INSTANCES) });
        }
        let unless_unbounded = |key| Ok(number(key)?.filter(|count| *count < i32::MAX as u64));
        let initial =
            number(SparkKey::MinExecutors)?.max(number(SparkKey::InitialExecutors)?).max(number(SparkKey::Instances)?);
        let pending =
            unless_unbounded(SparkKey::MaxPendingPods)?.or(unless_unbounded(SparkKey::MaxPendingPodsPerProfile)?);
        let max = unless_unbounded(SparkKey::MaxExecutors)?;
        self.get(SparkKey::MinExecutors, |min| match max {
            Some(max) if count(min)? > max => Err(invalid(min, &format!("it is above the maximum of {max}"))),
            _ => Ok(()),
        })?;
        Ok(Allocation::Dynamic { initial: initial.unwrap_or(0), max, limits_pending_pods: pending.is_some() })
    }
}

fn invalid(setting: &WrittenSetting, reason: &str) -> BadInput {
    setting.source.invalid(&setting.value, reason)
}

fn quantity(setting: &WrittenSetting) -> Result<Quantity> {
    setting.value.parse().map_err(|error| setting.source.invalid(&setting.value, error))
}

fn count(setting: &WrittenSetting) -> Result<u64> {
    let parsed = setting.value.parse::<i32>().ok().and_then(|count| u64::try_from(count).ok());
    parsed.ok_or_else(|| invalid(setting, "expected a whole number"))
}

fn factor(setting: &WrittenSetting) -> Result<f64> {
    let parsed = setting.value.parse::<f64>().ok().filter(|factor| factor.is_finite() && *factor >= 0.0);
    parsed.ok_or_else(|| invalid(setting, "expected a fraction, such as 0.1"))
}

fn boolean(setting: &WrittenSetting) -> Result<bool> {
    setting.value.to_lowercase().parse().map_err(|_| invalid(setting, "expected true or false"))
}

fn is_client_mode(setting: &WrittenSetting) -> Result<bool> {
    match setting.value.as_str() {
        "client" => Ok(true),
        "cluster" => Ok(false),
        _ => Err(invalid(setting, "expected client or cluster")),
    }
}

fn heap(setting: &WrittenSetting) -> Result<u64> {
    let reason = format!("Spark needs at least {MIN_HEAP_MIB}m, and takes a number with no unit for MiB");
    Some(mebibytes(setting, MIB)?).filter(|&mib| mib >= MIN_HEAP_MIB).ok_or_else(|| invalid(setting, &reason))
}

/// Spark's sizes are not Kubernetes quantities: `m` is MiB, and there are no fractions.
fn mebibytes(setting: &WrittenSetting, default_unit: u64) -> Result<u64> {
    let text = setting.value.to_lowercase();
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power =
        ["", "k", "m", "g", "t", "p"].iter().position(|unit| *unit == suffix.strip_suffix('b').unwrap_or(suffix));
    let unit = if suffix.is_empty() { Some(default_unit) } else { power.map(|power| 1 << (10 * power)) };
    let bytes = digits.parse::<u64>().ok().zip(unit).and_then(|(number, unit)| number.checked_mul(unit));
    let reason = "Spark takes a whole number and k, m, g or t, such as 1536m or 4g";
    bytes.map(|bytes| bytes / MIB).ok_or_else(|| invalid(setting, reason))
}
