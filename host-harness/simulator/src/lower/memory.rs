//! Pointers, loads, stores, atomics and the stack frame.

use super::integer::{self, ADD, EQUAL};
use super::{Lowered, Lowerer, UNKNOWN, float};
use crate::Vendor;
use crate::code::{Access, Atomic, Kind, Order, Reg, Scope, Special, StackFrame, Update};
use crate::lanes::{ScalarFn, chunked, signed, wrap};
use crate::llvm::{AtomicOrdering, Part, RmwOp, Shape, Type, Value};
use crate::memory::{self, space};
use crate::real::{Mode, real};

/// No instruction of either vendor needs more.
const MAX_ALIGN: u64 = 16;

/// How a load or store sees its address.
#[derive(Clone, Copy)]
pub struct Place {
    /// Generic.
    pub address: Reg,
    pub offset: u64,
    pub align: u64,
    pub volatile: bool,
}

impl Place {
    pub fn plain(address: Reg, offset: u64) -> Self {
        Self {
            address,
            offset,
            align: 1,
            volatile: false,
        }
    }
}

pub fn modification(op: RmwOp) -> ScalarFn {
    use RmwOp::*;
    match op {
        LLVMAtomicRMWBinOpXchg => |_, b, _, _| b,
        LLVMAtomicRMWBinOpAdd => |a, b, _, bits| wrap(a.wrapping_add(b), bits),
        LLVMAtomicRMWBinOpSub => |a, b, _, bits| wrap(a.wrapping_sub(b), bits),
        LLVMAtomicRMWBinOpAnd => |a, b, _, _| a & b,
        LLVMAtomicRMWBinOpNand => |a, b, _, bits| wrap(!(a & b), bits),
        LLVMAtomicRMWBinOpOr => |a, b, _, _| a | b,
        LLVMAtomicRMWBinOpXor => |a, b, _, _| a ^ b,
        LLVMAtomicRMWBinOpMax => integer::MAX,
        LLVMAtomicRMWBinOpMin => integer::MIN,
        LLVMAtomicRMWBinOpUMax => |a, b, _, _| a.max(b),
        LLVMAtomicRMWBinOpUMin => |a, b, _, _| a.min(b),
        LLVMAtomicRMWBinOpUIncWrap => |a, b, _, _| if a >= b { 0 } else { a + 1 },
        LLVMAtomicRMWBinOpUDecWrap => |a, b, _, _| if a == 0 || a > b { b } else { a - 1 },
        LLVMAtomicRMWBinOpUSubCond => |a, b, _, _| a.checked_sub(b).unwrap_or(a),
        LLVMAtomicRMWBinOpUSubSat => |a, b, _, _| a.saturating_sub(b),
        LLVMAtomicRMWBinOpFAdd => real!(|a, b| a + b),
        LLVMAtomicRMWBinOpFSub => real!(|a, b| a - b),
        LLVMAtomicRMWBinOpFMax => float::MAX,
        LLVMAtomicRMWBinOpFMin => float::MIN,
        LLVMAtomicRMWBinOpFMaximum => float::MAXIMUM,
        LLVMAtomicRMWBinOpFMinimum => float::MINIMUM,
    }
}

impl Lowerer<'_> {
    fn frame(&mut self) -> &mut StackFrame {
        let frame = self.stack.unwrap_or_else(|| StackFrame {
            size: 0,
            align: 1,
            base: self.fresh(),
            saved: self.fresh(),
        });
        self.stack.insert(frame)
    }

    /// The generic address of a new slot in the frame.
    fn slot(&mut self, size: u64, align: u64) -> Reg {
        let frame = self.frame();
        let (base, offset) = (frame.base, frame.size.next_multiple_of(align));
        frame.size = offset.saturating_add(size).min(memory::WINDOW);
        frame.align = frame.align.max(align);
        let offset = self.imm(offset);
        self.chunked(ADD, 64, &[base, offset])
    }

    pub(super) fn alloca(&mut self, inst: Value) -> Lowered {
        let size = self.layout.size(inst.allocated_type());
        let in_entry = self.function.blocks().next() == Some(inst.block());
        let address = match inst.operand(0).as_int().filter(|_| in_entry) {
            Some(count) => self.slot(size.saturating_mul(count), inst.align()),
            None => {
                self.frame();
                let count = self.scalar(inst.operand(0))?;
                let bytes = self.each(
                    |count, _, _, size| count.saturating_mul(size),
                    size,
                    &[count],
                );
                self.compute(Kind::Alloca(inst.align()), &[bytes])
            }
        };
        Ok(vec![self.specific(address, inst.ty().space())])
    }

    /// A callee's own copy of a `byval` argument.
    pub(super) fn private_copy(
        &mut self,
        from: Reg,
        pointer: Type,
        ty: Type,
        align: Option<u64>,
    ) -> Reg {
        let size = self.layout.size(ty);
        let copy = self.slot(size, align.unwrap_or(1).max(self.layout.align(ty)));
        let operands = [copy, self.generic(from, pointer.space()), self.imm(size)];
        self.emit(Kind::Copy([1, 1]), &operands);
        self.specific(copy, pointer.space())
    }

    pub(super) fn generic(&mut self, pointer: Reg, from: u32) -> Reg {
        let base = match from {
            space::SHARED => self.imm(memory::SHARED),
            space::PRIVATE => self.special(Special::PrivateBase),
            _ => return pointer,
        };
        let f = chunked!(|offset, base, _, null| memory::to_generic(offset, base, null));
        self.chunked(f, memory::null_offset(self.module.vendor), &[pointer, base])
    }

    fn specific(&mut self, address: Reg, to: u32) -> Reg {
        if !matches!(to, space::SHARED | space::PRIVATE) {
            return address;
        }
        let f = chunked!(|address, _, _, null| memory::to_offset(address, null));
        self.chunked(f, memory::null_offset(self.module.vendor), &[address])
    }

    /// A pointer operand's generic address.
    pub(super) fn address(&mut self, pointer: Value) -> Lowered<Reg> {
        let reg = self.scalar(pointer)?;
        Ok(self.generic(reg, pointer.ty().space()))
    }

    pub(super) fn space_cast(&mut self, inst: Value) -> Lowered {
        let (from, to) = (inst.operand(0).ty().space(), inst.ty().space());
        self.map_elements(&[inst.operand(0)], |this, regs| {
            let address = this.generic(regs[0], from);
            if matches!(to, space::GENERIC | space::SHARED | space::PRIVATE) {
                return this.specific(address, to);
            }
            // Global instructions cannot reach the windows, so such a pointer must lead nowhere.
            let global = chunked!(|a, _, _, _| if memory::is_global(a) { a } else { a | 1 << 63 });
            this.chunked(global, 0, &[address])
        })
    }

    pub(super) fn element_pointer(&mut self, inst: Value) -> Lowered {
        let offset = self.module.offset(inst)?;
        let bits = self.layout.bits(inst.ty());
        let indices = offset.scaled.iter().map(|&(index, _)| index);
        let operands: Vec<_> = [inst.operand(0)].into_iter().chain(indices).collect();
        self.elementwise(&operands, |this, element| {
            let mut address = element[0][0];
            for (index, &(value, stride)) in element[1..].iter().zip(&offset.scaled) {
                let index_bits = u64::from(this.layout.bits(value.ty()).min(64));
                address = if stride.is_power_of_two() {
                    let f = chunked!(|base, index, _, imm| {
                        base.wrapping_add((signed(index, imm % 256) as u64) << (imm / 256))
                    });
                    this.chunked(
                        f,
                        index_bits + 256 * u64::from(stride.ilog2()),
                        &[address, index[0]],
                    )
                } else {
                    let f = chunked!(|base, index, stride, bits| {
                        base.wrapping_add((signed(index, bits) as u64).wrapping_mul(stride))
                    });
                    let stride = this.imm(stride);
                    this.chunked(f, index_bits, &[address, index[0], stride])
                };
            }
            if offset.fixed != 0 || (bits < 64 && !offset.scaled.is_empty()) {
                let fixed = this.imm(offset.fixed);
                address = this.chunked(ADD, bits.into(), &[address, fixed]);
            }
            Ok(vec![address])
        })
    }

    /// The accesses that move a value: the pieces of each part, or of the whole if it is a vector
    /// whose elements share bytes. Each group comes with the widths of the registers it fills.
    fn accesses(&self, ty: Type, place: Place) -> Vec<(Vec<u32>, Vec<Access>)> {
        let total = self.layout.store_size(ty);
        let parts = self.layout.parts(ty);
        let pieces = |start: u64, end: u64| {
            let mut next = start;
            std::iter::from_fn(move || {
                let (at, size) = (next, 1 << (end - next).checked_ilog2()?.min(3));
                next += size;
                // The first access answers for the alignment of the whole.
                let align = if at == 0 {
                    place.align.min(MAX_ALIGN).min(1 << total.ilog2())
                } else {
                    1
                };
                Some(Access {
                    offset: (place.offset + at) as u32,
                    size: size as u8,
                    align: align as u8,
                    volatile: place.volatile,
                    span: if at == 0 { total as u32 } else { 0 },
                })
            })
        };
        if matches!(ty.shape(), Shape::Vector(..)) && !self.layout.bits(ty).is_multiple_of(8) {
            return vec![(
                parts.iter().map(|part| part.bits).collect(),
                pieces(0, total).collect(),
            )];
        }
        let group = |&Part { bits, offset }: &Part| {
            (
                vec![bits],
                pieces(offset, offset + u64::from(bits.div_ceil(8))).collect(),
            )
        };
        parts.iter().map(group).collect()
    }

    pub(super) fn load(&mut self, ty: Type, place: Place) -> Vec<Reg> {
        let mut regs = Vec::new();
        for (widths, accesses) in self.accesses(ty, place) {
            let load = |&access| self.compute(Kind::Load(access), &[place.address]);
            let pieces: Vec<_> = accesses.iter().map(load).collect();
            regs.extend(self.regroup(&pieces, &access_widths(&accesses), &widths));
        }
        regs
    }

    fn store(&mut self, mut regs: &[Reg], ty: Type, place: Place) {
        for (widths, accesses) in self.accesses(ty, place) {
            let own;
            (own, regs) = regs.split_at(widths.len());
            let pieces = self.regroup(own, &widths, &access_widths(&accesses));
            for (access, piece) in accesses.into_iter().zip(pieces) {
                self.emit(Kind::Store(access), &[place.address, piece]);
            }
        }
    }

    fn place(&mut self, inst: Value, pointer: Value) -> Lowered<Place> {
        let address = self.address(pointer)?;
        Ok(Place {
            address,
            offset: 0,
            align: inst.align(),
            volatile: inst.is_volatile(),
        })
    }

    pub(super) fn load_instruction(&mut self, inst: Value) -> Lowered {
        let place = self.place(inst, inst.operand(0))?;
        if inst.ordering() == AtomicOrdering::LLVMAtomicOrderingNotAtomic {
            return Ok(self.load(inst.ty(), place));
        }
        let order = Order {
            release: false,
            ..self.order(inst, inst.ordering())
        };
        Ok(vec![self.atomic(
            Update::Load,
            order,
            inst.ty(),
            &[place.address],
        )?])
    }

    pub(super) fn store_instruction(&mut self, inst: Value) -> Lowered {
        let (value, place) = (inst.operand(0), self.place(inst, inst.operand(1))?);
        let regs = self.value(value)?;
        if inst.ordering() == AtomicOrdering::LLVMAtomicOrderingNotAtomic {
            self.store(&regs, value.ty(), place);
        } else {
            let order = Order {
                acquire: false,
                ..self.order(inst, inst.ordering())
            };
            self.atomic(Update::Store, order, value.ty(), &[place.address, regs[0]])?;
        }
        Ok(Vec::new())
    }

    pub(super) fn order(&self, inst: Value, ordering: AtomicOrdering) -> Order {
        use AtomicOrdering::*;
        let relaxed = Order::relaxed(self.module.scope(inst));
        match ordering {
            LLVMAtomicOrderingAcquire => Order {
                acquire: true,
                ..relaxed
            },
            LLVMAtomicOrderingRelease => Order {
                release: true,
                ..relaxed
            },
            LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent => {
                Order::full(relaxed.scope)
            }
            _ => relaxed,
        }
    }

    pub(super) fn atomic(
        &mut self,
        update: Update,
        order: Order,
        ty: Type,
        operands: &[Reg],
    ) -> Lowered<Reg> {
        let [
            Part {
                bits: bits @ (8 | 16 | 32 | 64),
                ..
            },
        ] = self.layout.parts(ty)[..]
        else {
            return Err(UNKNOWN);
        };
        let atomic = Atomic {
            size: bits as u8 / 8,
            update,
            order,
        };
        Ok(self.compute(Kind::Atomic(Box::new(atomic)), operands))
    }

    pub(super) fn modify(
        &mut self,
        op: RmwOp,
        order: Order,
        pointer: Value,
        value: Value,
    ) -> Lowered {
        let ty = value.ty();
        let imm = ty
            .format()
            .map_or(self.layout.bits(ty).into(), |f| Mode::from(f).pack());
        let operands = [self.address(pointer)?, self.scalar(value)?];
        Ok(vec![self.atomic(
            Update::Modify(modification(op), imm),
            order,
            ty,
            &operands,
        )?])
    }

    pub(super) fn read_modify_write(&mut self, inst: Value) -> Lowered {
        let order = match self.module.vendor {
            // LLVM 22's back end drops the ordering and the scope, leaving a bare `atom`.
            Vendor::Nvidia => Order::relaxed(Scope::Device),
            Vendor::Amd => self.order(inst, inst.ordering()),
        };
        self.modify(inst.rmw_op(), order, inst.operand(0), inst.operand(1))
    }

    pub(super) fn compare_exchange(&mut self, inst: Value) -> Lowered {
        let (expected, new) = (self.scalar(inst.operand(1))?, self.scalar(inst.operand(2))?);
        let operands = [self.address(inst.operand(0))?, expected, new];
        let failure = Order {
            release: false,
            ..self.order(inst, inst.failure_ordering())
        };
        let success = self.order(inst, inst.success_ordering());
        let ty = inst.operand(1).ty();
        let old = self.atomic(Update::CompareExchange(failure), success, ty, &operands)?;
        Ok(vec![old, self.chunked(EQUAL, 0, &[old, expected])])
    }

    /// `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.
    pub(super) fn bulk(&mut self, inst: Value, args: &[Value], copies: bool) -> Lowered {
        let align = |index| inst.param_align(index).unwrap_or(1).min(MAX_ALIGN) as u8;
        let (kind, source) = if copies {
            (Kind::Copy([align(0), align(1)]), self.address(args[1])?)
        } else {
            (Kind::Fill(align(0)), self.scalar(args[1])?)
        };
        let operands = [self.address(args[0])?, source, self.scalar(args[2])?];
        Ok(self.effect(kind, &operands))
    }

    /// The alignment of a variadic argument in the buffer that carries it.
    fn vararg_align(&self, ty: Type) -> u64 {
        match self.module.vendor {
            Vendor::Nvidia => self.layout.align(ty),
            Vendor::Amd => 4,
        }
    }

    /// Puts a call's arguments from `first` on in the frame, as both back ends do.
    pub(super) fn pack_varargs(&mut self, call: Value, first: usize) -> Lowered<Reg> {
        let mut end = 0u64;
        let mut fields = Vec::new();
        for (index, value) in call.arguments().into_iter().enumerate().skip(first) {
            let pointee = crate::module::Module::indirect_param(call, index);
            let ty = pointee.unwrap_or(value.ty());
            let offset = end.next_multiple_of(self.vararg_align(ty));
            end = offset + self.layout.size(ty);
            fields.push((value, ty, offset, pointee.is_some()));
        }
        let buffer = self.slot(end, MAX_ALIGN);
        for (value, ty, offset, indirect) in fields {
            let regs = if indirect {
                let source = Place::plain(self.address(value)?, 0);
                self.load(ty, source)
            } else {
                self.value(value)?
            };
            self.store(&regs, ty, Place::plain(buffer, offset));
        }
        Ok(buffer)
    }

    /// A `va_list` is a generic pointer to the next argument.
    fn list_access(&mut self, list: Value, new: Option<Reg>) -> Lowered<Reg> {
        let access = Access {
            offset: 0,
            size: 8,
            align: 1,
            volatile: false,
            span: 8,
        };
        let address = self.address(list)?;
        Ok(match new {
            Some(new) => self.compute(Kind::Store(access), &[address, new]),
            None => self.compute(Kind::Load(access), &[address]),
        })
    }

    /// `llvm.va_start`, or `llvm.va_copy` if there is a list to copy from.
    pub(super) fn start_varargs(&mut self, args: &[Value]) -> Lowered {
        let next = match args.get(1) {
            Some(&source) => self.list_access(source, None)?,
            None => self.varargs.ok_or(UNKNOWN)?,
        };
        self.list_access(args[0], Some(next)).map(|_| Vec::new())
    }

    pub(super) fn next_vararg(&mut self, inst: Value) -> Lowered {
        let (list, ty) = (inst.operand(0), inst.ty());
        let next = self.list_access(list, None)?;
        let round_up: ScalarFn = |next, _, _, align| next.wrapping_add(align - 1) & !(align - 1);
        let argument = self.each(round_up, self.vararg_align(ty), &[next]);
        let size = self.imm(self.layout.size(ty));
        let after = self.chunked(ADD, 64, &[argument, size]);
        self.list_access(list, Some(after))?;
        Ok(self.load(ty, Place::plain(argument, 0)))
    }
}

fn access_widths(accesses: &[Access]) -> Vec<u32> {
    accesses
        .iter()
        .map(|access| 8 * u32::from(access.size))
        .collect()
}
