// Keel for C#: loads programs that C++ has saved, and calls them, through the C API in libkeel.
//
//   using (var context = new Keel.Context())
//   using (var hotspot = context.Load("hotspot.keel"))
//   using (var result = hotspot.Call(360, temperature, power)[0])
//     after = (float[,])result.ToArray();
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Keel {

public enum Status { Ok, Usage, Shape, Index, Arithmetic, Requirement, Format, OutOfMemory, Device, Internal }

/// <summary>The 16-bit floats travel as their bits, in a ushort.</summary>
public enum ElementType { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 }

public enum ReportFormat { Table, Json, Timeline }

public sealed class KeelException : Exception {
  internal KeelException(Status status, string message) : base(message) { Status = status; }

  public Status Status { get; }
}

/// <summary>A parameter or a result. One with compound elements counts as one for each of their numbers.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct ValueInfo {
  public readonly ElementType Type;
  public readonly int Rank;
  [MarshalAs(UnmanagedType.Bool)] public readonly bool IsArray;
}

/// <summary>Something of Keel's. Dispose frees it at once, in any order.</summary>
public abstract class Resource : SafeHandle {
  readonly Action<IntPtr> free;

  internal Resource(IntPtr pointer, Action<IntPtr> free) : base(IntPtr.Zero, true) {
    this.free = free;
    SetHandle(pointer);
  }

  public override bool IsInvalid => handle == IntPtr.Zero;

  protected override bool ReleaseHandle() {
    free(handle);
    return true;
  }
}

/// <summary>A device with its kernels and memory. Any thread may use it.</summary>
public sealed class Context : Resource {
  /// <param name="settings">Fields of keel::Config, with values as for their variables: {"device", "cuda"}.</param>
  public Context(IDictionary<string, string> settings = null) : base(Open(settings), Native.keel_context_free) {}

  /// <summary>Such as "cuda:0".</summary>
  public string Device {
    get {
      Native.Check(Native.keel_context_device(this, out IntPtr id));
      string text = Native.Text(id);
      GC.KeepAlive(this);
      return text;
    }
  }

  /// <summary>Reads what keel::Function::save wrote.</summary>
  public KeelProgram Load(string path) {
    Native.Check(Native.keel_program_load(this, Native.Bytes(path), out IntPtr program));
    return new KeelProgram(program);
  }

  /// <summary>Waits for the device, and throws the first of this thread's errors that no read has.</summary>
  public void Sync() => Native.Check(Native.keel_context_sync(this));

  public string Report(ReportFormat format = ReportFormat.Table) {
    Native.Check(Native.keel_context_report(this, format, out IntPtr text));
    return Native.TakeText(text);
  }

  public void PauseProfiling() => Native.Check(Native.keel_context_pause_profiling(this));
  public void ResumeProfiling() => Native.Check(Native.keel_context_resume_profiling(this));
  public void ClearProfile() => Native.Check(Native.keel_context_clear_profile(this));
  public void ClearCaches() => Native.Check(Native.keel_context_clear_caches(this));

  static IntPtr Open(IDictionary<string, string> settings) {
    Native.Check(Native.keel_config_new(out IntPtr config));
    try {
      foreach (var setting in settings ?? new Dictionary<string, string>())
        Native.Check(Native.keel_config_set(config, Native.Bytes(setting.Key), Native.Bytes(setting.Value)));
      Native.Check(Native.keel_context_new(config, out IntPtr context));
      return context;
    } finally {
      Native.keel_config_free(config);
    }
  }
}

/// <summary>An immutable array on the host or a device. A scalar has rank 0.</summary>
public sealed class KeelArray : Resource {
  // In the order of ElementType.
  internal static readonly Type[] HostTypes = {
    typeof(bool), typeof(sbyte), typeof(short), typeof(int), typeof(long), typeof(byte), typeof(ushort),
    typeof(uint), typeof(ulong), typeof(ushort), typeof(ushort), typeof(float), typeof(double),
  };

  readonly Native.ArrayInfo info;

  internal KeelArray(IntPtr pointer) : base(pointer, Native.keel_array_free) {
    Native.Check(Native.keel_array_describe(this, out info));
  }

  /// <summary>Copies an array such as a float[,]. A ushort holds U16, unless the type says otherwise.</summary>
  public KeelArray(Array values, ElementType? type = null)
      : this(Copy(values, Enumerable.Range(0, values.Rank).Select(values.GetLongLength).ToArray(), type)) {}

  public ElementType Type => info.Type;
  public long[] Shape => info.Shape.Take(info.Rank).ToArray();

  /// <summary>Waits, and copies it to the host, or throws what its computation met. Rank 0 gives one element.</summary>
  public Array ToArray() {
    Array values = Array.CreateInstance(HostTypes[(int)Type], info.Rank > 0 ? Shape : new long[] { 1 });
    Native.WithPinned(values, data => Native.keel_array_read(this, data, info.Bytes));
    return values;
  }

  internal static IntPtr Copy(Array values, long[] shape, ElementType? wanted) {
    Type host = values.GetType().GetElementType();
    int type = wanted.HasValue && HostTypes[(int)wanted] == host ? (int)wanted : Array.IndexOf(HostTypes, host);
    if (type < 0) throw new KeelException(Status.Usage, $"Keel cannot use an array of {host}");
    IntPtr array = IntPtr.Zero;
    Native.WithPinned(values, data => Native.keel_array_new((ElementType)type, shape.Length, shape, data, out array));
    return array;
  }
}

/// <summary>A saved program. Any thread may call it.</summary>
public sealed class KeelProgram : Resource {
  internal KeelProgram(IntPtr pointer) : base(pointer, Native.keel_program_free) {
    Native.Check(Native.keel_program_signature(this, out Native.Signature signature));
    Parameters = Read(signature.Parameters, signature.ParameterCount);
    Results = Read(signature.Results, signature.ResultCount);
    Signature = Native.Text(signature.Text);
  }

  public IReadOnlyList<ValueInfo> Parameters { get; }
  public IReadOnlyList<ValueInfo> Results { get; }

  /// <summary>Such as "(i32, [][]f32) -> ([][]f32)".</summary>
  public string Signature { get; }

  public string Explain() {
    Native.Check(Native.keel_program_explain(this, out IntPtr text));
    return Native.TakeText(text);
  }

  /// <summary>Queues the program. An argument is a KeelArray, an array, which is copied, or a number.</summary>
  public KeelArray[] Call(params object[] arguments) {
    if (arguments.Length != Parameters.Count) {
      throw new KeelException(Status.Usage,
                              $"the program {Signature} takes {Parameters.Count} arguments, and got {arguments.Length}");
    }
    var held = new List<KeelArray>();
    try {
      for (int k = 0; k < arguments.Length; ++k) held.Add(Hold(arguments[k], Parameters[k].Type));
      var given = held.Select(array => array.DangerousGetHandle()).ToArray();
      var results = new IntPtr[Results.Count];
      Native.Check(Native.keel_program_call(this, given, (IntPtr)given.Length, results, (IntPtr)results.Length));
      return results.Select(result => new KeelArray(result)).ToArray();
    } finally {
      for (int k = 0; k < held.Count; ++k) {
        held[k].DangerousRelease();
        if (!ReferenceEquals(held[k], arguments[k])) held[k].Dispose();
      }
    }
  }

  /// <summary>No other thread can free it until it is released.</summary>
  static KeelArray Hold(object argument, ElementType type) {
    KeelArray array = argument as KeelArray ?? (argument is Array ? new KeelArray((Array)argument, type) : Scalar(argument, type));
    bool isHeld = false;
    array.DangerousAddRef(ref isHeld);
    return array;
  }

  /// <summary>A float or a double takes the nearest value, and any other type only a value that it has.</summary>
  static KeelArray Scalar(object number, ElementType type) {
    Type host = KeelArray.HostTypes[(int)type];
    int given = Array.IndexOf(KeelArray.HostTypes, number?.GetType());
    bool isInteger = given >= (int)ElementType.I8 && given <= (int)ElementType.U64;
    bool suits = type >= ElementType.F32 ? given > (int)ElementType.Bool
                 : type == ElementType.Bool || type >= ElementType.F16 ? number?.GetType() == host
                 : isInteger;
    try {
      if (suits) {
        Array one = Array.CreateInstance(host, 1);
        one.SetValue(Convert.ChangeType(number, host), 0);
        return new KeelArray(KeelArray.Copy(one, new long[0], type));
      }
    } catch (OverflowException) {
    }
    throw new KeelException(Status.Usage, $"{number ?? "null"} is not a value of {type}");
  }

  static ValueInfo[] Read(IntPtr first, IntPtr count) =>
      Enumerable.Range(0, (int)count)
          .Select(k => Marshal.PtrToStructure<ValueInfo>(first + k * Marshal.SizeOf<ValueInfo>()))
          .ToArray();
}

/// <summary>keel/keel.h</summary>
static class Native {
  const string Library = "keel";

  // Keel fills these in.
#pragma warning disable 649
  internal struct ArrayInfo {
    public ElementType Type;
    public int Rank;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 8)] public long[] Shape;
    public long Bytes;
    public int CudaDevice;
  }

  internal struct Signature {
    public IntPtr ParameterCount, Parameters, ResultCount, Results, Text;
  }
#pragma warning restore 649

  internal static void Check(Status status) {
    if (status != Status.Ok) throw new KeelException(status, Text(keel_last_error()));
  }

  internal static void WithPinned(Array values, Func<IntPtr, Status> action) {
    GCHandle pin = GCHandle.Alloc(values, GCHandleType.Pinned);
    try {
      Check(action(pin.AddrOfPinnedObject()));
    } finally {
      pin.Free();
    }
  }

  internal static byte[] Bytes(string text) {
    if (text == null || text.Contains('\0')) throw new KeelException(Status.Usage, "a text is null, or has a null character");
    return Encoding.UTF8.GetBytes(text + "\0");
  }

  internal static string Text(IntPtr text) => Marshal.PtrToStringUTF8(text);

  internal static string TakeText(IntPtr text) {
    string copy = Text(text);
    keel_text_free(text);
    return copy;
  }

  [DllImport(Library)] static extern IntPtr keel_last_error();
  [DllImport(Library)] static extern void keel_text_free(IntPtr text);

  [DllImport(Library)] internal static extern Status keel_config_new(out IntPtr config);
  [DllImport(Library)] internal static extern void keel_config_free(IntPtr config);
  [DllImport(Library)] internal static extern Status keel_config_set(IntPtr config, byte[] name, byte[] value);

  [DllImport(Library)] internal static extern Status keel_context_new(IntPtr config, out IntPtr context);
  [DllImport(Library)] internal static extern void keel_context_free(IntPtr context);
  [DllImport(Library)] internal static extern Status keel_context_device(Context context, out IntPtr id);
  [DllImport(Library)] internal static extern Status keel_context_sync(Context context);
  [DllImport(Library)] internal static extern Status keel_context_pause_profiling(Context context);
  [DllImport(Library)] internal static extern Status keel_context_resume_profiling(Context context);
  [DllImport(Library)] internal static extern Status keel_context_clear_profile(Context context);
  [DllImport(Library)] internal static extern Status keel_context_clear_caches(Context context);
  [DllImport(Library)]
  internal static extern Status keel_context_report(Context context, ReportFormat format, out IntPtr text);

  [DllImport(Library)]
  internal static extern Status keel_array_new(ElementType type, int rank, long[] shape, IntPtr data, out IntPtr array);
  [DllImport(Library)] internal static extern void keel_array_free(IntPtr array);
  [DllImport(Library)] internal static extern Status keel_array_describe(KeelArray array, out ArrayInfo info);
  [DllImport(Library)] internal static extern Status keel_array_read(KeelArray array, IntPtr data, long bytes);

  [DllImport(Library)] internal static extern Status keel_program_load(Context context, byte[] path, out IntPtr program);
  [DllImport(Library)] internal static extern void keel_program_free(IntPtr program);
  [DllImport(Library)] internal static extern Status keel_program_signature(KeelProgram program, out Signature signature);
  [DllImport(Library)] internal static extern Status keel_program_explain(KeelProgram program, out IntPtr text);
  [DllImport(Library)]
  internal static extern Status keel_program_call(KeelProgram program, IntPtr[] arguments, IntPtr argumentCount,
                                                  [Out] IntPtr[] results, IntPtr resultCount);
}

}
