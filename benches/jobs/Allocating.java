import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Task threads that allocate and keep some of it, until each has used a fixed amount of CPU time. */
public final class Allocating {
    /** Takes the number of threads, and each one's CPU time in milliseconds. */
    public static void main(String[] arguments) {
        int threads = Integer.parseInt(arguments[0]);
        long cpuNanoseconds = Long.parseLong(arguments[1]) * 1_000_000;
        for (int index = 0; index < threads; index++) {
            new Thread(() -> allocate(cpuNanoseconds)).start();
        }
    }

    private static void allocate(long cpuNanoseconds) {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        Object[] kept = new Object[5_000];
        while (clock.getCurrentThreadCpuTime() < cpuNanoseconds) {
            for (int index = 0; index < kept.length; index++) {
                kept[index] = new long[16];
            }
        }
    }
}
