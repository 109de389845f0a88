# For Tizen's gbs, and for rpmbuild on other systems. docs/boards.md describes the options.
%bcond_without tools

Name:       cleat
Version:    0.1.0
Release:    1
Summary:    Neural networks on any GPU that has OpenCL
Group:      Machine Learning/ML Framework
License:    Apache-2.0
Source0:    %{name}-%{version}.tar.gz
Source1001: %{name}.manifest

BuildRequires: cmake >= 3.16
%if %{undefined header_dir}
BuildRequires: opencl-headers
%if %{with tools}
BuildRequires: stb-devel
%endif
%endif
Requires(post):   /sbin/ldconfig
Requires(postun): /sbin/ldconfig

%description
A small C library that runs and trains neural networks on OpenCL 1.1 devices.
It opens the system's OpenCL library when it is first used.

%package delegate
Summary: Cleat's delegate for TensorFlow Lite
Requires(post):   /sbin/ldconfig
Requires(postun): /sbin/ldconfig

%description delegate
An external delegate for TensorFlow Lite, LiteRT and NNStreamer.
It needs no other part of Cleat.

%if %{with tools}
%package tools
Summary:  Cleat's command-line tools
Requires: %{name} = %{version}-%{release}

%description tools
cleat checks the driver, and runs and tunes models. cleat-bench times kernels.
%endif

%package devel
Summary:  Files for building programs with Cleat
Requires: %{name} = %{version}-%{release}
Requires: %{name}-delegate = %{version}-%{release}

%description devel
The headers, the static library, the files for pkg-config and CMake, and
the manual.

%prep
%setup -q
cp %{SOURCE1001} .

%build
export CFLAGS="%{optflags}"
cmake -B build -G "Unix Makefiles" -DCMAKE_INSTALL_PREFIX=%{_prefix} \
    -DCMAKE_INSTALL_LIBDIR=%{_lib} -DCMAKE_SKIP_INSTALL_RPATH=ON \
    -DCLEAT_BUILD_TOOLS=%{with tools} -DCLEAT_SYSTEM_CJSON=OFF \
    %{?header_dir:-DCMAKE_INCLUDE_PATH="$(realpath %{header_dir})"}
make -C build %{?_smp_mflags}

%install
for component in runtime delegate tools development; do
    DESTDIR=%{buildroot} cmake --install build --component $component
done

%post -p /sbin/ldconfig
%postun -p /sbin/ldconfig
%post delegate -p /sbin/ldconfig
%postun delegate -p /sbin/ldconfig

# Only Tizen's rpm knows manifests.
%files
%{?tizen:%manifest %{name}.manifest}
%license LICENSE
%{_libdir}/libcleat.so.*

%files delegate
%{?tizen:%manifest %{name}.manifest}
%license LICENSE
%{_libdir}/libcleat_delegate.so

%if %{with tools}
%files tools
%{?tizen:%manifest %{name}.manifest}
%{_bindir}/cleat
%{_bindir}/cleat-bench
%endif

%files devel
%{?tizen:%manifest %{name}.manifest}
%doc README.md docs
%{_includedir}/cleat
%{_libdir}/libcleat.so
%{_libdir}/libcleat.a
%{_libdir}/cmake/Cleat
%{_libdir}/pkgconfig/cleat*.pc
